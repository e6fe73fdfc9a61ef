"""Changing a model: new parts are written beside the old, and one rename of the manifest switches over."""

import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from moses_ext.errors import ModelError
from moses_ext.memory.journal import Addition, start_journal
from moses_ext.model.checking import check_parts
from moses_ext.model.draft import Draft, finished_parts, forget_finished_parts
from moses_ext.model.leases import remove_unused_parts
from moses_ext.model.manifest import Manifest, Part
from moses_ext.util.files import naming_full_disk, replacing
from moses_ext.util.ownership import JOURNAL, MANIFEST, MARKER, PARTS, WRITER_LOCK, is_part_name

INTERNAL_TEST = "internal-test"
"""The role of the pairs that were held out of training. The user gets copies of its files beside the manifest."""
INTERNAL_TEST_FILES = ("internal-test.src", "internal-test.ref")
HELD_OUT_DEV = "held-out-dev"
"""The role of the pairs that were held out for tuning. Its files are named as the internal test set's."""


class ModelBusy(ModelError):
    """Another command is changing the model."""


@contextmanager
def editing(folder: Path, new: Manifest | None = None, unmerged: Sequence[Addition] = ()) -> Iterator[Draft]:
    """Change the model in `folder`, or replace it by `new`, once and only if the block succeeds.

    A second writer is refused. A model of an earlier format is stored in the current one. The journal of a `new`
    model starts with `unmerged`.
    """
    if new:
        check_destination(folder)
    else:
        Manifest.read(folder)
    with naming_full_disk(folder), _writer_lock(folder):
        (folder / PARTS).mkdir(exist_ok=True)
        _tidy(folder)
        draft = Draft(folder, new.with_parts({}) if new else _checked_manifest(folder))
        try:
            if new or not draft.manifest.journal:
                draft.update(journal=JOURNAL.format(uuid.uuid4().hex[:8]), merged_bytes=0)
                start_journal(folder / draft.manifest.journal, unmerged)
            yield draft
            draft.manifest.write(folder)
            if new:
                _publish_internal_test(draft)
            forget_finished_parts(folder)
        finally:
            for lease in draft.leases:
                lease.release()
            _tidy(folder)


def check_destination(folder: Path) -> None:
    """A new model may replace a model, or what a killed command left, but nothing else of the user's."""
    if not folder.exists() or (folder.is_dir() and _is_empty_or_ours(folder)):
        return
    try:
        Manifest.read(folder)
    except ModelError as error:
        raise ModelError(f"{folder} exists and cannot be replaced. Name a new or empty folder. ({error})") from None


def _is_empty_or_ours(folder: Path) -> bool:
    names = {path.name for path in folder.iterdir()}
    if not names or MARKER in names:
        return True
    # A model of format 1 has no marker, and its manifest may be damaged.
    has_index = any(is_part_name(part.name) for part in folder.glob(f"{PARTS}/index-*"))
    return MANIFEST in names and has_index


def _writer_lock(folder: Path) -> AbstractContextManager[object]:
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).touch()
    try:
        return FileLock(folder / WRITER_LOCK).acquire(blocking=False)
    except Timeout:
        raise ModelBusy(f"Another command is changing {folder}. Wait for it to end.") from None


def _checked_manifest(folder: Path) -> Manifest:
    """With checksums for every part, also if it was stored without."""
    manifest = Manifest.read(folder)
    check_parts(folder, manifest)
    if manifest.checksums:
        return manifest
    return manifest.with_parts({role: Part.measure(folder, name) for role, name in manifest.parts.items()})


def _publish_internal_test(draft: Draft) -> None:
    """An earlier model's test set goes in any case, since its pairs may now be training data."""
    for name in INTERNAL_TEST_FILES:
        (draft.folder / name).unlink(missing_ok=True)
    if INTERNAL_TEST in draft.manifest.parts:
        for name in INTERNAL_TEST_FILES:
            with replacing(draft.folder / name) as copy:
                shutil.copyfile(draft.path(INTERNAL_TEST) / name, copy)


def _tidy(folder: Path) -> None:
    remove_unused_parts(folder, spared=finished_parts(folder))
    for name in (MANIFEST, JOURNAL.format("*"), *INTERNAL_TEST_FILES):
        for unfinished in folder.glob(f".*.{name}"):
            unfinished.unlink()
    # The journal that a damaged manifest may name stays until a good one replaces it.
    with suppress(ModelError):
        in_use = Manifest.read(folder).journal if (folder / MANIFEST).exists() else None
        for journal in folder.glob(JOURNAL.format("?" * 8)):
            if journal.name != in_use:
                journal.unlink()
