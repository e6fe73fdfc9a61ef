"""The files that a moses.ini names. Moses cannot read a path with a space or a #, so those go through links."""

import glob
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from moses_ext.errors import InputError
from moses_ext.ini.parsing import MosesIni

_URI = "file://"
_READABLE = re.compile(r"[A-Za-z0-9_./+@,:~%-]+")
_PATH_KEY = re.compile(r"(^|[-_])(path|file|dir)$")
_PATH_SECTIONS = ("weight-file",)


def moses_can_read(path: Path) -> bool:
    return bool(_READABLE.fullmatch(str(path)))


def spelled(path: Path) -> str:
    """An absolute path as one word of a stored moses.ini; `located` reads it back."""
    return str(path) if moses_can_read(path) else path.as_uri()


def located(word: str, folder: Path) -> Path:
    """The path that a word of a moses.ini stands for. A relative one starts at `folder`."""
    if word.startswith(_URI):
        return Path(unquote(word.removeprefix(_URI), errors="surrogateescape"))
    return folder / word


def files_at(path: Path) -> list[Path]:
    """Moses adds endings such as .gz, .minphr or .binlexr.idx to a path by itself."""
    with_endings = sorted(path.parent.glob(f"{glob.escape(path.name)}.*"))
    return [path, *with_endings] if path.exists() else with_endings


def with_paths(ini: MosesIni, change: Callable[[str], str]) -> MosesIni:
    """Apply `change` to each path. A last slash stays, since Moses appends file names to some paths."""

    def changed(word: str) -> str:
        path = change(word).rstrip("/")
        return f"{path}/" if word.endswith("/") else path

    features = []
    for feature in ini.features:
        paths = {key: changed(word) for key, word in feature.args.items() if _PATH_KEY.search(key) or "/" in word}
        features.append(feature.with_args(paths))
    sections = {name: list(map(changed, ini.sections[name])) for name in _PATH_SECTIONS if name in ini.sections}
    return replace(ini, features=features, sections={**ini.sections, **sections})


def check_files(ini: MosesIni, folder: Path) -> None:
    def checked(word: str) -> str:
        path = located(word, folder)
        if not files_at(path):
            raise InputError(f"{ini.origin} needs {path}, which is not there. Put it back, or attach again.")
        return word

    with_paths(ini, checked)


class Links:
    """Links in `folder`/files, whose paths from `folder` Moses can read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._made: dict[Path, str] = {}
        self.targets: list[Path] = []

    def to(self, path: Path) -> str:
        """Link the file, and those that only add an ending to its name. Returns the link's path from the folder."""
        if path not in self._made:
            self._made[path] = f"files/{len(self._made)}/{_readable_name(path)}"
            for file in files_at(path):
                link = self._folder / (self._made[path] + file.name.removeprefix(path.name))
                link.parent.mkdir(parents=True, exist_ok=True)
                self.targets.append(file.resolve())
                link.unlink(missing_ok=True)
                link.symlink_to(self.targets[-1])
        return self._made[path]


def _readable_name(path: Path) -> str:
    if moses_can_read(Path(path.name)):
        return path.name
    return "file.gz" if path.suffix == ".gz" else "file"
