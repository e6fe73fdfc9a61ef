"""`export`, which needs every pair in the large index."""

from pathlib import Path
from tempfile import TemporaryDirectory

from moses_ext.exporting.writing import export_merged
from moses_ext.model.editing import editing
from moses_ext.model.opening import Model
from moses_ext.training.merging import merge_journal
from moses_ext.util.files import StrPath
from moses_ext.util.progress import log


def export(model: StrPath, out: StrPath, *, threads: int | None = None) -> Path:
    """Write the model as a static Moses system, without context and network, and return its moses.ini."""
    opened = Model(model)
    if not opened.unmerged:
        return export_merged(opened, Path(out), threads)
    log.info("The latest additions are merged into a copy. `add --merge` would spare the next export that.")
    with TemporaryDirectory() as name:
        with editing(opened.copy_to(name).folder) as draft:
            merge_journal(draft, 1, threads)
        return export_merged(Model(name), Path(out), threads)
