"""Changing a model: new parts are written beside the old, and one rename of the manifest switches over."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

from moses_ext.errors import ModelError
from moses_ext.model.manifest import MANIFEST, PARTS, Manifest
from moses_ext.util.files import flush_to_disk, naming_full_disk

WORK = "work"
_LOCK = ".lock"


class Draft:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.work = folder / WORK
        """For checkpoints and logs, which outlive a killed command but are no part of the model."""
        self._parts = dict(manifest.parts)
        self._updating = Lock()  # parts are built side by side

    def new_part(self, role: str) -> Path:
        """A folder name for the part, which takes the place of any earlier one. The caller makes the folder."""
        self._parts[role] = f"{role}-{uuid.uuid4().hex[:8]}"
        return self.folder / PARTS / self._parts[role]

    def share_part(self, role: str, source: Path) -> None:
        """Take over another model's part. Parts never change, so hard links are safe."""
        self._parts[role] = source.name
        if not (self.folder / PARTS / source.name).exists():
            same_disk = source.stat().st_dev == self.folder.stat().st_dev
            shutil.copytree(
                source, self.folder / PARTS / source.name, copy_function=os.link if same_disk else shutil.copy
            )

    def drop_parts(self, prefix: str) -> None:
        for role in [role for role in list(self._parts) if role.startswith(prefix)]:
            del self._parts[role]

    def update(self, **fields: Any) -> None:
        with self._updating:
            self.manifest = replace(self.manifest, **fields)

    def commit(self) -> None:
        root = self.folder / PARTS
        files = sorted(path for name in self._parts.values() for path in (root / name).rglob("*") if path.is_file())
        sizes = {path.relative_to(root).as_posix(): path.stat().st_size for path in files}
        # After a power cut, the manifest must not name files that never reached the disk.
        for path in files:
            flush_to_disk(path)
        replace(self.manifest, parts=dict(sorted(self._parts.items())), sizes=sizes).write(self.folder)


def check_destination(folder: Path) -> None:
    """A new model may replace a model, or what a killed command left, but nothing else of the user's."""
    if folder.exists() and not (folder.is_dir() and _is_ours(folder)):
        try:
            Manifest.read(folder)
        except ModelError as error:
            raise ModelError(f"{folder} exists and cannot be replaced. Name a new or empty folder. ({error})") from None


def _is_ours(folder: Path) -> bool:
    """Empty, or marked by the lock file and the folder of parts. The lock file is made first, and stays."""
    names = {path.name for path in folder.iterdir()}
    return names <= {_LOCK} or {_LOCK, PARTS} <= names


@contextmanager
def editing(folder: Path, new: Manifest | None = None) -> Iterator[Draft]:
    """Change the model in `folder`, or replace it by `new`, if the block succeeds. One writer at a time."""
    from filelock import FileLock, Timeout

    if new:
        check_destination(folder)
    else:
        Manifest.read(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise ModelError(f"Another command is changing {folder}. Wait for it to end.") from None
    with lock, naming_full_disk(folder):
        (folder / PARTS).mkdir(exist_ok=True)
        _remove_unused_parts(folder)
        draft = Draft(folder, new or Manifest.read(folder))
        try:
            yield draft
            draft.commit()
        finally:
            _remove_unused_parts(folder)


def _remove_unused_parts(folder: Path) -> None:
    # Parts that a damaged manifest may name stay until a good one replaces it.
    with suppress(ModelError):
        used = Manifest.read(folder).parts.values() if (folder / MANIFEST).exists() else ()
        for part in (folder / PARTS).iterdir():
            if part.name not in used:
                shutil.rmtree(part, ignore_errors=True)
    for unfinished in folder.glob(f".*.{MANIFEST}"):
        unfinished.unlink()
