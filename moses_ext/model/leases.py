"""Keeps the parts that a reader has opened on the disk, and removes replaced parts once nobody reads them.

A reader holds a shared lock on the folder of each part. A part is removed only under an exclusive lock, by the writer
that replaced it or else by its last reader. The kernel drops the locks of a process that dies.
"""

import fcntl
import os
import shutil
import uuid
import weakref
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from moses_ext.errors import ModelError
from moses_ext.model.manifest import Manifest
from moses_ext.util.ownership import MANIFEST, PARTS, WORK, is_part_name

_DISCARDED = ".discarded-"


class Lease:
    """Holds the parts until `release`, until it is garbage, or until the process ends."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        folder = folder.absolute()
        descriptors: dict[str, int] = {}
        self.release = weakref.finalize(self, _release, folder, descriptors)
        self.is_whole = True
        """False if a part was gone before it could be held."""
        for name in names:
            descriptor = _hold(folder / PARTS / name)
            if descriptor is None:
                self.is_whole = False
            else:
                descriptors[name] = descriptor


def lease_model(folder: Path) -> tuple[Manifest, Lease]:
    """The folder's manifest with a lease on its parts. If the model is damaged, parts may still be missing."""
    manifest = Manifest.read(folder)
    while True:
        lease = Lease(folder, manifest.parts.values())
        if lease.is_whole:
            return manifest, lease
        latest = Manifest.read(folder)
        if latest.parts == manifest.parts:
            return manifest, lease
        manifest = latest  # a writer came between the reading and the locking


def remove_unused_parts(folder: Path, spared: Iterable[str]) -> None:
    """For the writer: remove each part that neither the manifest, nor `spared`, nor a reader needs."""
    _remove_replaced(folder, {path.name for path in (folder / PARTS).iterdir()} - set(spared))
    for remains in (folder / PARTS).glob(f"{_DISCARDED}*"):
        shutil.rmtree(remains, ignore_errors=True)


def _hold(part: Path) -> int | None:
    try:
        descriptor = os.open(part, os.O_RDONLY)
    except (FileNotFoundError, NotADirectoryError):
        return None
    with suppress(OSError):  # a file system without locks can still be read
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    if part.exists():
        return descriptor
    os.close(descriptor)
    return None


def _release(folder: Path, descriptors: dict[str, int]) -> None:
    for descriptor in descriptors.values():
        os.close(descriptor)
    if (folder / MANIFEST).exists():
        _remove_replaced(folder, set(descriptors))


def _remove_replaced(folder: Path, names: set[str]) -> None:
    # Parts that a damaged manifest may name stay until a good one replaces it.
    with suppress(ModelError, OSError):
        for name in filter(is_part_name, names - _named_parts(folder)):
            _remove_unless_held(folder, name)


def _remove_unless_held(folder: Path, name: str) -> None:
    part, discarded = folder / PARTS / name, folder / PARTS / f"{_DISCARDED}{uuid.uuid4().hex[:8]}"
    try:
        descriptor = os.open(part, os.O_RDONLY)
    except FileNotFoundError:
        return
    try:
        # A writer may have taken the part up again since the manifest was last read.
        if not _lock_exclusively(descriptor) or name in _named_parts(folder) or not part.exists():
            return
        # In one step, so that nobody finds half a part.
        part.rename(discarded)
    finally:
        os.close(descriptor)
    shutil.rmtree(discarded, ignore_errors=True)
    for derived in (folder / WORK).glob(f"*/{name}*"):
        derived.unlink(missing_ok=True)


def _lock_exclusively(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:  # without locks there are no leases to respect
        return True
    return True


def _named_parts(folder: Path) -> set[str]:
    if not (folder / MANIFEST).exists():
        return set()
    return set(Manifest.read(folder).parts.values())
