"""Finding damage in a model's files before anything maps or parses them."""

import os
import time
from contextlib import suppress
from pathlib import Path

from moses_ext.errors import ModelError
from moses_ext.index.checking import check_index
from moses_ext.lm.checking import check_language_model
from moses_ext.model.manifest import REMEDY, Manifest, Part
from moses_ext.util.checksums import file_checksum, fingerprint
from moses_ext.util.ownership import PARTS, WORK

# Reading a smaller part takes a millisecond or two, so it is checked at every opening.
_REMEMBERED_FROM_BYTES = 8 << 20
# Some file systems keep times in steps of two seconds, so a younger file could change and keep its time.
_SETTLED_AFTER_SECONDS = 2.0
# For format 1, which has no checksums. These parts go to native code, which trusts them.
_STRUCTURE_CHECKS = {"index": check_index, "lm": check_language_model, "mono-lm": check_language_model}


def check_parts(folder: Path, manifest: Manifest) -> None:
    """Raise ModelError for the first damaged file. A large part is read only if it changed since it last passed."""
    for role in manifest.parts:
        part = manifest.part(role)
        state = _state(folder, part)
        if state and _has_passed(folder, part, state):
            continue
        if faults := faults_of(folder, role, part):
            raise ModelError(f"{faults[0]} {REMEDY}")
        if state:
            _remember(folder, part, state)


def check_every_byte(folder: Path, manifest: Manifest) -> None:
    """Raise ModelError with every damaged file, also one that went bad on the disk and kept its times."""
    faults = []
    for role in manifest.parts:
        part = manifest.part(role)
        if part_faults := faults_of(folder, role, part):
            faults += part_faults
            _forget(folder, part)
    if faults:
        raise ModelError("\n".join([*faults, REMEDY]))


def faults_of(folder: Path, role: str, part: Part) -> list[str]:
    """A sentence for each damaged file of the part."""
    faults = []
    for file, size in part.sizes.items():
        path = folder / PARTS / file
        if not path.is_file():
            faults.append(f"{path} is missing.")
        elif path.stat().st_size != size:
            faults.append(f"{path} is damaged: it has {path.stat().st_size:,} bytes, and was written with {size:,}.")
        elif part.checksums and file_checksum(path) != part.checksums[file]:
            faults.append(f"{path} is damaged: its content does not match its checksum.")
    if not faults and not part.checksums and role in _STRUCTURE_CHECKS:
        try:
            _STRUCTURE_CHECKS[role](folder / PARTS / part.name)
        except ModelError as error:
            faults.append(str(error))
    return faults


def _state(folder: Path, part: Part) -> str | None:
    """What any write to the part's files would change; None if a check of the part should not be remembered.

    Unlike the time of modification, the time of the last change cannot be set back by a program.
    """
    if sum(part.sizes.values()) < _REMEMBERED_FROM_BYTES:
        return None
    try:
        stats = [(folder / PARTS / file).stat() for file in part.sizes]
    except FileNotFoundError:
        return None
    if time.time() - max(stat.st_ctime for stat in stats) < _SETTLED_AFTER_SECONDS:
        return None
    return fingerprint(part, [(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats])


def _records(folder: Path, part: Part) -> list[Path]:
    """Where a passed check is noted: in the model or, if that is read-only, in the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    return [folder / WORK / "checked" / part.name, cache / "moses-ext" / "checked" / part.name]


def _has_passed(folder: Path, part: Part, state: str) -> bool:
    for record in _records(folder, part):
        with suppress(OSError):
            if record.read_bytes() == state.encode():
                return True
    return False


def _remember(folder: Path, part: Part, state: str) -> None:
    for record in _records(folder, part):
        with suppress(OSError):
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_bytes(state.encode())
            return


def _forget(folder: Path, part: Part) -> None:
    for record in _records(folder, part):
        with suppress(OSError):
            record.unlink()
