"""Time the chart decoder beside the Moses in MOSES_BIN, and a network in the search beside linear weights.

Everything runs on one thread, since Moses reads per-sentence grammars on no more.
"""

import argparse
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import MOSES_EXT, head, mean_total, print_comparison, print_heading, print_row, run

from moses_ext import DecoderOptions, Model
from moses_ext.translation.engine import Engine
from moses_ext.translation.translator import make_choice
from tuning import Search

POP_LIMITS = (200, 250, 300, 400, 1000)
SCORE_ROUNDING = 1e-5
WIDER = 10


def beside_moses(model: Path, source: Path, program: Path, work: Path) -> None:
    """Both read the same grammars. Our pop limit rises until the mean model score is as good as Moses's."""
    run(work, *MOSES_EXT, "tables", model, "--input", source, "--out", "tables")
    folder = work / "tables"

    def flags(limit: int) -> list[object]:
        return ["-f", "moses.ini", "-threads", 1, "-cube-pruning-pop-limit", limit, "-n-best-list", "nbest", 1]

    peer = run(folder, program, *flags(POP_LIMITS[0]), "-v", 0, stdin=source)
    wanted = mean_total(folder / "nbest")
    for limit in POP_LIMITS:
        ours = run(folder, *MOSES_EXT, "decode", *flags(limit), stdin=source)
        if (reached := mean_total(folder / "nbest")) >= wanted - SCORE_ROUNDING:
            break
    print_heading("work", "moses-ext", "Moses", "ratio", "note")
    note = f"mean model score {reached:.4f} at pop limit {limit}; Moses {wanted:.4f} at {POP_LIMITS[0]}"
    print_comparison("decoding the same grammars", ours, peer, note)
    ours, peer = (run(folder, *command, *flags(1), stdin=source) for command in ((*MOSES_EXT, "decode"), (program,)))
    print_comparison("of which loading (a run at pop limit 1)", ours, peer)


def network_in_search(model: Model, source: Path) -> None:
    """A search error is a sentence for which a wider search finds a translation with a higher score."""
    engine = Engine(model, DecoderOptions(threads=1))
    choice, ini = make_choice(engine), engine.system.ini
    if choice.search.network is None:
        print("The model has no network in its search: tune it with --in-search or --preset huang-2015.")
        return
    lines = source.read_bytes().decode().removesuffix("\n").split("\n")
    tables = engine.tables([tuple(model.codec.read(line, whole=True).tokens) for line in lines])
    limits = {name: ini.integer(name, 200) * WIDER for name in ("stack", "cube-pruning-pop-limit")}
    wide_flags = tuple(word for name, limit in limits.items() for word in (f"-{name}", str(limit)))
    wide = Engine(model, DecoderOptions(flags=wide_flags, threads=1))
    # The first pass fills the cache of the rules' language model scores.
    list(engine.decoder.derive(tables, choice.search, 1))
    print_heading("search", "ms a sentence", f"sentences that a {WIDER} times wider search improves")
    for name, search in (("linear", Search(choice.search.weights)), ("network", choice.search)):
        started = time.process_time()
        found = np.array([own.nbest.totals[0] for own in engine.decoder.derive(tables, search, choice.nbest)])
        seconds = time.process_time() - started
        better = np.array([own.nbest.totals[0] for own in wide.decoder.derive(tables, search, choice.nbest)])
        errors = np.mean((better > found) & ~np.isclose(better, found))
        print_row(name, f"{1000 * seconds / len(tables):.2f}", f"{errors:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a tuned hierarchical model")
    parser.add_argument("source", type=Path, help="tokenised text")
    parser.add_argument("--lines", type=int, default=300)
    options = parser.parse_args()
    with TemporaryDirectory() as work:
        source = head(options.source, options.lines, Path(work) / "source")
        if programs := os.environ.get("MOSES_BIN"):
            beside_moses(options.model.resolve(), source, Path(programs).resolve() / "moses", Path(work))
        network_in_search(Model(options.model), source)


if __name__ == "__main__":
    main()
