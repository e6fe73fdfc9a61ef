"""`tables` on a Dask cluster: each task stages a share of the sentences, and the shares are joined here."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from moses_ext.decoders.moses.staging import GLUE, INPUT, REORDERING, TABLES, Stager
from moses_ext.errors import InputError
from moses_ext.ini.parsing import MosesIni
from moses_ext.model.opening import Model
from moses_ext.tables.filtering import FilteredTables
from moses_ext.text.constraints import Sentence, tokens_of
from moses_ext.translation.engine import table_maker_of
from moses_ext.translation.remote import SharedModel
from moses_ext.util.cluster import cluster_map
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import track

# Large enough to pay for an attached system's pass over its table.
_SENTENCES_PER_SHARE = 100
_SENTENCES_PER_LOOKUP = 16


def write_on_cluster(
    address: str, model: Model, ini: MosesIni, guessing: bool, sentences: Sequence[Sentence], out: Path
) -> None:
    """The files that `Stager.write_sentences` would write into `out`, byte for byte."""
    shares = list(blocks(sentences, _SENTENCES_PER_SHARE))
    reordering_lines: set[int] = set()
    (out / TABLES).mkdir()
    with TemporaryDirectory(dir=out.absolute(), ignore_cleanup_errors=True) as scratch:
        stage = partial(_stage, SharedModel.of(model), ini, guessing, Path(scratch))
        for number, share in enumerate(track(cluster_map(address, stage, shares), "Writing tables", len(shares))):
            _join(share, number * _SENTENCES_PER_SHARE, out, reordering_lines)


def _stage(shared: SharedModel, ini: MosesIni, guessing: bool, scratch: Path, share: list[Sentence]) -> Path:
    model = shared.open()
    if not scratch.is_dir():
        raise InputError(f"A worker does not see {scratch}. Name a shared folder with --out.")
    # A folder for each attempt, since a worker that was given up for lost may still be writing.
    out, stager = Path(mkdtemp(dir=scratch)), Stager(replace(model.system(), ini=ini), threads=1)
    maker = table_maker_of(model, guessing)
    tables = (table for block in blocks(share, _SENTENCES_PER_LOOKUP) for table in maker.tables(block))
    stager.write_sentences(out, tables, {}, stager.read_base(FilteredTables(list(map(tokens_of, share)))))
    return out


def _join(share: Path, first: int, out: Path, reordering_lines: set[int]) -> None:
    for table in list((share / TABLES).iterdir()):
        table.rename(out / TABLES / re.sub(r"\d+", lambda number: str(first + int(number[0])), table.name))
    with (out / INPUT).open("ab") as text:
        text.write((share / INPUT).read_bytes())
    if (share / REORDERING).exists():
        with (share / REORDERING).open("rb") as lines, (out / REORDERING).open("ab") as joined:
            for line in lines:
                if hash(line) not in reordering_lines:
                    reordering_lines.add(hash(line))
                    joined.write(line)
    if (share / GLUE).exists():
        (share / GLUE).replace(out / GLUE)
    shutil.rmtree(share)
