"""An exported system as people who care for speed run it: a ProbingPT table and a KenLM binary.

Moses2 reads the reordering scores from inside that table. Classic Moses cannot, and gets a binary table of them.
"""

import gzip
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from measuring import run

from moses_ext.ini.features import Feature
from moses_ext.ini.initial import REORDERING_MODEL, TABLE
from moses_ext.ini.parsing import MosesIni

PROGRAMS = ("moses", "moses2", "CreateProbingPT", "processLexicalTable", "build_binary")
_SEPARATOR = b" ||| "
_CACHED_SOURCES = 1000  # They are scored at the start.


def binarised(programs: Path, exported: Path) -> dict[str, MosesIni]:
    """The system for each decoder. `exported` is the folder that `moses-ext export` wrote, and gets the binaries."""
    with (exported / "joined").open("wb") as joined:
        joined.writelines(_joined_lines(exported))
    sizes = "--num-scores", 4, "--num-lex-scores", 6, "--max-cache-size", _CACHED_SOURCES
    run(exported, programs / "CreateProbingPT", "--input-pt", "joined", "--output-dir", "table", "--log-prob", *sizes)
    (exported / "joined").unlink()
    ini = MosesIni.parse((exported / "moses.ini").read_text().split("\n"), "the exported system")
    language_model, table, reordering = (ini.feature(name) for name in ("LM0", TABLE, REORDERING_MODEL))
    run(exported, programs / "build_binary", language_model.args["path"], "lm.binary")
    _binarise_reordering(programs, exported, reordering.args["path"])
    ini = ini.with_features(
        language_model.with_args({"path": exported / "lm.binary"}),
        Feature("ProbingPT", TABLE, {**table.args, "path": str(exported / "table")}),
    )
    inside = {name: value for name, value in reordering.args.items() if name != "path"} | {"property-index": "0"}
    return {
        "moses2": ini.with_features(Feature(reordering.kind, reordering.name, inside)),
        "moses": ini.with_features(reordering.with_args({"path": exported / "orders"})),
    }


def _binarise_reordering(programs: Path, exported: Path, table: str) -> None:
    """The program silently loses entries, unless the lines that start with one word stand together."""
    run(exported, "gzip", "-dc", table, stdout="sorted")
    run(exported, "env", "LC_ALL=C", "sort", "-T", ".", "-o", "sorted", "sorted")
    run(exported, programs / "processLexicalTable", "-in", "sorted", "-out", "orders")
    (exported / "sorted").unlink()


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
