"""An exported system as people who care for speed run it: a ProbingPT table with its reordering scores, and KenLM."""

import gzip
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from measuring import run

from moses_ext.ini.features import Feature
from moses_ext.ini.initial import REORDERING_MODEL, TABLE
from moses_ext.ini.parsing import MosesIni

PROGRAMS = ("moses", "moses2", "CreateProbingPT", "build_binary")
_SEPARATOR = b" ||| "
_CACHED_SOURCES = 1000  # They are scored at the start.


def binarised(programs: Path, exported: Path) -> MosesIni:
    """`exported` is the folder that `moses-ext export` wrote. It gets the binary files."""
    with (exported / "joined").open("wb") as joined:
        joined.writelines(_joined_lines(exported))
    sizes = "--num-scores", 4, "--num-lex-scores", 6, "--max-cache-size", _CACHED_SOURCES
    run(exported, programs / "CreateProbingPT", "--input-pt", "joined", "--output-dir", "table", "--log-prob", *sizes)
    (exported / "joined").unlink()
    ini = MosesIni.parse((exported / "moses.ini").read_text().split("\n"), "the exported system")
    language_model, table, reordering = (ini.feature(name) for name in ("LM0", TABLE, REORDERING_MODEL))
    run(exported, programs / "build_binary", language_model.args["path"], "lm.binary")
    inside = {name: value for name, value in reordering.args.items() if name != "path"} | {"property-index": "0"}
    return ini.with_features(
        language_model.with_args({"path": exported / "lm.binary"}),
        Feature("ProbingPT", TABLE, {**table.args, "path": str(exported / "table")}),
        Feature(reordering.kind, reordering.name, inside),
    )


def _joined_lines(exported: Path) -> Iterator[bytes]:
    """The two tables list the same pairs in the same order, with those of a source phrase together."""
    with gzip.open(exported / "phrase-table.gz") as phrases, gzip.open(next(exported.glob("reordering*"))) as orders:
        rows = (
            (*phrase.rstrip(b"\n").split(_SEPARATOR), order.rstrip(b"\n").split(_SEPARATOR)[2])
            for phrase, order in zip(phrases, orders, strict=True)
        )
        for _, group in groupby(rows, key=lambda row: row[0]):
            pairs = list(group)
            # The counts only choose the source phrases to cache, for which the number of translations will do.
            counts = b"1 %d 1" % len(pairs)
            for *fields, scores in pairs:
                yield _SEPARATOR.join([*fields, counts, b"", b"{{LexRO %s}}\n" % scores])
