"""experiment.json, which marks a folder as an experiment's and gives its format, and the lock beside it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from moses_ext.errors import InputError, MosesExtError
from moses_ext.experiment.folder import write_json

FORMAT_VERSION = 2  # in version 1, a step's record had no checksums
MARKER = "experiment.json"
_FORMAT = "moses-ext experiment"
_LOCK = ".lock"
_HALF_WRITTEN_MARKER = re.compile(r"\.[0-9a-f]{8}\.experiment\.json")


def check_folder(root: Path) -> None:
    """An experiment may go into its own folder or an empty one, but among none of the user's other files."""
    marker = root / MARKER
    if not marker.is_file():
        if root.exists() and not _is_unused(root):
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


def write_marker(root: Path) -> None:
    """State that the folder has this release's format."""
    write_json(root / MARKER, {"format": _FORMAT, "format_version": FORMAT_VERSION})


@contextmanager
def writing(root: Path) -> Iterator[None]:
    """Hold a folder that `check_folder` accepted, against other writers."""
    # The marker comes before any other file, so that whatever a kill leaves is known for ours.
    if not (root / MARKER).exists():
        write_marker(root)
    try:
        lock = FileLock(root / _LOCK).acquire(blocking=False)
    except Timeout:
        raise MosesExtError(f"Another command is running the experiment in {root}. Wait for it to end.") from None
    with lock:
        yield


def _is_unused(root: Path) -> bool:
    return root.is_dir() and all(_HALF_WRITTEN_MARKER.fullmatch(path.name) for path in root.iterdir())
