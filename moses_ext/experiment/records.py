"""Running a step, and step.json: the record by which it is later known to be done."""

import json
import platform
import shutil
import time
import uuid
from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.experiment.folder import Step, file_digest, write_json
from moses_ext.experiment.marker import MARKER
from moses_ext.util.ownership import PARTS, WORK
from moses_ext.util.parallel import thread_count

_RECORD = "step.json"
_REQUIRED_FIELDS = frozenset(["id", "needs", "sizes", "seconds", "resumed", "threads", "versions"])
_LIBRARIES = ("moses-ext", "numpy", "torch", "gensim", "sacrebleu", "sacremoses")


def record_of(root: Path, step: Step) -> dict[str, Any] | None:
    """None for a step that never finished, or whose record is damaged."""
    try:
        record = json.loads((root / step.path / _RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if not isinstance(record, dict) or not _REQUIRED_FIELDS.issubset(record):
        return None
    return record


def is_done(root: Path, step: Step) -> bool:
    """Finished, whole, and made from the very results of earlier steps that are there now."""
    record = record_of(root, step)
    if record is None or record["needs"] != _ids(root, step.needs()):
        return False
    checksums = record.get("checksums", {})  # format version 1 had none
    for name, size in record["sizes"].items():
        path = root / step.path / name
        if not path.is_file() or path.stat().st_size != size:
            return False
        if name in checksums and file_digest(path) != checksums[name]:
            return False
    return True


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
        resumed = folder.exists()
        started = time.monotonic()
        folder.mkdir(parents=True, exist_ok=True)
        for half_written in folder.glob(".*"):
            half_written.unlink()
        step.run(root, options)
        seconds = time.monotonic() - started
        results = _result_files(folder)
        # A model checks its own parts, which may take gigabytes.
        small_results = [name for name in results if PARTS not in name.parts]
        record = {
            "id": uuid.uuid4().hex,
            "label": step.label,
            "recipe": step.recipe(),
            "needs": _ids(root, step.needs()),
            "sizes": {name.as_posix(): (folder / name).stat().st_size for name in results},
            "checksums": {name.as_posix(): file_digest(folder / name) for name in small_results},
            "seconds": seconds,
            "resumed": resumed,
            "threads": thread_count(options.threads),
            "versions": _versions(),
        }
        write_json(folder / _RECORD, record)


def _ids(root: Path, steps: Sequence[Step]) -> dict[str, str | None]:
    records = {step.name: record_of(root, step) for step in steps}
    return {name: record["id"] if record else None for name, record in records.items()}


def _result_files(folder: Path) -> list[Path]:
    """Relative to `folder`, and without hidden files or a model's scratch folder."""
    names = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    return [name for name in names if WORK not in name.parts and not any(part.startswith(".") for part in name.parts)]


def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _LIBRARIES if name != "gensim" or find_spec(name)}
    return {**libraries, "Python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}


def _discard(folder: Path) -> None:
    """By way of another name, so that a kill cannot leave half of it to be taken for an unfinished step."""
    old = folder.with_name(f".old-{folder.name}")
    shutil.rmtree(old, ignore_errors=True)
    shutil.rmtree(folder.rename(old))
