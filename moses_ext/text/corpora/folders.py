"""The files in a folder that a corpus is read from, and the languages that their places tell."""

import os
from collections.abc import Iterator
from pathlib import Path

from moses_ext.text.languages import language_tag
from moses_ext.text.reading import format_suffix


def files_below(folder: Path) -> Iterator[Path]:
    """In a fixed order, without what is hidden, and without a .mo file whose .po lies beside it."""
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
        sources = {_stem(path) for path in paths if format_suffix(path) == ".po"}
        yield from (path for path in paths if format_suffix(path) != ".mo" or _stem(path) not in sources)


def installed_language(path: Path) -> str | None:
    """`de` for `de/LC_MESSAGES/app.mo`. gettext goes by this, whatever the header says."""
    folder = path.absolute().parent
    return language_tag(folder.parent.name) if folder.name == "LC_MESSAGES" else None


def named_language(path: Path) -> str | None:
    """`de` for `de.po`, `app.de.xlf` and `de/app.po`."""
    from babel import localedata

    for name in (_stem(path).rpartition(".")[2], path.absolute().parent.name):
        tag = language_tag(name)
        if tag and localedata.exists(tag.partition("-")[0]):
            return tag
    return None


def _stem(path: Path) -> str:
    return path.name[: path.name.lower().rindex(format_suffix(path))]


def _raise(error: OSError) -> None:
    raise error
