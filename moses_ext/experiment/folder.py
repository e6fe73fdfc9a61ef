"""An experiment's folder: steps that are named for all that they depend on, and texts named for their content."""

import hashlib
import json
import platform
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock, Timeout

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError, MosesExtError
from moses_ext.model.editing import WORK
from moses_ext.util.files import write_text
from moses_ext.util.parallel import thread_count

FORMAT_VERSION = 1
MARKER = "experiment.json"
_FORMAT = "moses-ext experiment"
_RECORD, _LOCK = "step.json", ".lock"
_LIBRARIES = ("moses-ext", "numpy", "torch", "gensim", "sacrebleu", "sacremoses")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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

    def store(self, root: Path) -> None:
        for path, content in self._contents.items():
            write_if_changed(root / path, content)


def write_if_changed(path: Path, content: str) -> None:
    if not path.is_file() or path.read_bytes() != content.encode():
        write_text(path, content)


def record_of(root: Path, step: Step) -> dict[str, Any] | None:
    try:
        record = json.loads((root / step.path / _RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return record if isinstance(record, dict) and {"id", "needs", "sizes"} <= record.keys() else None


def _ids(root: Path, steps: Sequence[Step]) -> dict[str, str | None]:
    return {step.name: (record_of(root, step) or {}).get("id") for step in steps}


def is_done(root: Path, step: Step) -> bool:
    """Finished, whole, and made from the very results of earlier steps that are there now."""
    record = record_of(root, step)
    if record is None or record["needs"] != _ids(root, step.needs()):
        return False
    files = {root / step.path / name: size for name, size in record["sizes"].items()}
    return all(path.is_file() and path.stat().st_size == size for path, size in files.items())


def perform(root: Path, step: Step, options: DecoderOptions) -> None:
    """Run the step, and write its record last."""
    if not (root / MARKER).is_file():
        raise InputError(f"{root} is gone, or a worker does not see it. On a cluster, put it on a shared folder.")
    folder = root / step.path
    (root / "locks").mkdir(exist_ok=True)
    # A cluster may still be at this step for a command that was killed.
    with FileLock(root / "locks" / step.name):
        if is_done(root, step):
            return
        if (folder / _RECORD).exists():
            _discard(folder)
        resumed, started = folder.exists(), time.monotonic()
        folder.mkdir(parents=True, exist_ok=True)
        for half_written in folder.glob(".*"):
            half_written.unlink()
        step.run(root, options)
        seconds = time.monotonic() - started
        files = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
        record = {
            "id": uuid.uuid4().hex,
            "label": step.label,
            "recipe": step.recipe(),
            "needs": _ids(root, step.needs()),
            "sizes": {name.as_posix(): path.stat().st_size for name, path in files.items() if _is_result(name)},
            "seconds": seconds,
            "resumed": resumed,
            "threads": thread_count(options.threads),
            "versions": {
                **{name: version(name) for name in _LIBRARIES},
                "Python": platform.python_version(),
                "platform": f"{platform.system()} {platform.machine()}",
            },
        }
        write_json(folder / _RECORD, record)


def _is_result(name: Path) -> bool:
    return WORK not in name.parts and not any(part.startswith(".") for part in name.parts)


def _discard(folder: Path) -> None:
    """By way of another name, so that a kill cannot leave half of it to be taken for an unfinished step."""
    old = folder.with_name(f".old-{folder.name}")
    shutil.rmtree(old, ignore_errors=True)
    shutil.rmtree(folder.rename(old))


def check_folder(root: Path) -> None:
    """An experiment may go into its own folder or an empty one, but among none of the user's other files."""
    marker = root / MARKER
    if not marker.is_file():
        if root.exists() and not (root.is_dir() and ((root / _LOCK).exists() or not any(root.iterdir()))):
            raise InputError(f"{root} exists and is not an experiment's folder. Name a new or empty one with --out.")
        return
    try:
        fields = json.loads(marker.read_bytes())
        if fields["format"] != _FORMAT:
            raise ValueError("another program wrote it")
        newer = fields["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{marker} is damaged ({error}). Restore it, or name another folder with --out.") from None
    if newer:
        raise InputError(
            f"{marker} has format version {fields['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade moses-ext."
        )


@contextmanager
def writing(root: Path) -> Iterator[None]:
    """One writer at a time."""
    root.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(root / _LOCK).acquire(blocking=False)
    except Timeout:
        raise MosesExtError(f"Another command is running the experiment in {root}. Wait for it to end.") from None
    with lock:
        if not (root / MARKER).exists():
            write_json(root / MARKER, {"format": _FORMAT, "format_version": FORMAT_VERSION})
        yield
