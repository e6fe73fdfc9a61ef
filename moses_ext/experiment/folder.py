"""An experiment's folder: steps that are named for all that they depend on, and texts named for their content."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from moses_ext.decoders.base import DecoderOptions
from moses_ext.text.corpus import corpus_files_in
from moses_ext.util.files import write_text


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def input_digest(path: Path) -> str:
    """Of a file, or of the names and contents of the files that a corpus's folder is read from."""
    if not path.is_dir():
        return file_digest(path)
    listing = [(file.relative_to(path).as_posix(), file_digest(file)) for file in corpus_files_in(path)]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def write_lines(path: Path, lines: Sequence[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))


@dataclass(frozen=True, eq=False)
class Step:
    """A piece of work. Its recipe holds all that its result depends on, so equal recipes share one folder."""

    kind: ClassVar[str]
    isolated: ClassVar[bool] = True
    """Whether it touches what a whole process shares, such as torch's threads and seed."""
    label: str

    def recipe(self) -> dict[str, Any]:
        raise NotImplementedError

    def needs(self) -> Sequence["Step"]:
        raise NotImplementedError

    def run(self, root: Path, options: DecoderOptions) -> None:
        """Fill `root / self.path`, which may hold what a killed attempt left."""
        raise NotImplementedError

    @cached_property
    def name(self) -> str:
        return f"{self.kind}-{digest(self.recipe())}"

    @property
    def path(self) -> str:
        return f"steps/{self.name}"


@dataclass(frozen=True)
class Text:
    """A file of lines, by its path in the folder, which identifies it in recipes. `step` makes it, if one does."""

    path: str
    step: Step | None = None

    def read(self, root: Path) -> list[str]:
        return (root / self.path).read_bytes().decode().split("\n")[:-1]


class Texts:
    """The users' test sets and outputs as they were read, so that other line ends or a new name redo nothing."""

    def __init__(self) -> None:
        self._contents: dict[str, str] = {}

    def add(self, lines: Sequence[str]) -> Text:
        content = "".join(line.replace("\n", " ") + "\n" for line in lines)
        path = f"texts/{digest(content)}.txt"
        self._contents[path] = content
        return Text(path)

    def lines(self, text: Text) -> list[str]:
        return self._contents[text.path].split("\n")[:-1]

    def store(self, root: Path) -> None:
        for path, content in self._contents.items():
            write_if_changed(root / path, content)


def write_if_changed(path: Path, content: str) -> None:
    if not path.is_file() or path.read_bytes() != content.encode():
        write_text(path, content)
