"""How training and translating grow from a part of a corpus to all of it, and how memory grows with the input."""

import argparse
import shlex
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus_folder import CorpusFolder
from measuring import MOSES_EXT, head, print_heading, print_row, run

STREAM_PAIRS, STREAM_WORDS = 2000, 4


def training_files(corpus: CorpusFolder, is_aligned: bool) -> list[Path]:
    return [corpus.source("train"), corpus.target("train"), *[corpus.folder / "train.align"] * is_aligned]


def sample(corpus: CorpusFolder, rows: slice, folder: Path) -> CorpusFolder:
    folder.mkdir()
    part = replace(corpus, folder=folder)
    for whole, copy in zip(*(training_files(own, corpus.is_aligned) for own in (corpus, part)), strict=True):
        with whole.open("rb") as lines, copy.open("wb") as out:
            out.writelines(islice(lines, rows.start, rows.stop, rows.step))
    return part


def lines_and_words(path: Path) -> tuple[int, int]:
    with path.open("rb") as lines:
        lengths = [len(line.split()) for line in lines]
    return len(lengths), sum(lengths)


def measure(
    corpus: CorpusFolder, test: Path, model: Path, flags: list[str], program: Sequence[str] = MOSES_EXT
) -> dict[str, float]:
    work, (pairs, words) = model.parent, lines_and_words(corpus.target("train"))
    training = run(work, *program, "train", *corpus.training_flags(), "--out", model, *flags, workers_every=1)
    translate = *program, "translate", model, *flags
    line = head(test, 1, work / "line")
    run(work, *translate, stdin=line)  # a new model's files are checked once
    start, whole = run(work, *translate, stdin=line), run(work, *translate, stdin=test)
    return {
        "sentence pairs": pairs,
        "target words": words,
        "train, s": training.seconds,
        "train, MB": training.megabytes,
        "model, MB": sum(path.stat().st_size for path in model.rglob("*")) / 2**20,
        "first translation, s": start.seconds,
        "each further sentence, ms": 1000 * (whole.seconds - start.seconds) / (lines_and_words(test)[0] - 1),
    }


def print_ratios(columns: dict[str, dict[str, float]]) -> None:
    first, second = columns.values()
    print_heading("", *columns, "ratio")
    for name, value in first.items():
        digits = 0 if value >= 100 else 1
        print_row(name, f"{value:,.{digits}f}", f"{second[name]:,.{digits}f}", f"{second[name] / value:.2f}x")


def growth(corpus: CorpusFolder, work: Path, flags: list[str], times: int, other_release: str | None) -> None:
    test = corpus.source(corpus.test)
    if other_release:
        peer = {"the other release": measure(corpus, test, work / "other", flags, shlex.split(other_release))}
    else:
        part = sample(corpus, slice(0, None, times), work / "sample")
        peer = {f"one pair in {times}": measure(part, test, work / "part", flags)}
    print_ratios({**peer, "the corpus": measure(corpus, test, work / "whole", flags)})


def streaming(corpus: CorpusFolder, lines: int, work: Path, flags: list[str]) -> None:
    """A small model and short lines, so that a million take minutes, and mapped files do not hide a leak."""
    small = sample(corpus, slice(STREAM_PAIRS), work / "head")
    run(work, *MOSES_EXT, "train", *small.training_flags(), "--out", "small", *flags)
    starts = [" ".join(line.split()[:STREAM_WORDS]) for line in corpus.source(corpus.test).read_text().splitlines()]
    print_heading("lines in one run of translate", "time and peak memory")
    for count in (1000, lines):
        with (work / "input").open("w", encoding="utf-8") as out:
            out.writelines(f"{text} {number}\n" for number, text in enumerate(islice(cycle(starts), count)))
        print_row(f"{count:,}", run(work, *MOSES_EXT, "translate", "small", *flags, stdin=work / "input"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    CorpusFolder.add_options(parser)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--times", type=int, default=10, help="the corpus's size over the part's; 0 skips both")
    parser.add_argument("--beside", metavar="COMMAND", help="another release's moses-ext, in place of the part")
    parser.add_argument("--lines", type=int, default=1_000_000, help="the length of the long input; 0 skips it")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the models")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True)
    corpus, flags = CorpusFolder.of(options), ["--threads", str(options.threads)] if options.threads else []
    with nullcontext(options.keep.resolve()) if options.keep else TemporaryDirectory() as work:
        if options.lines:
            streaming(corpus, options.lines, Path(work), flags)
        if options.times:
            growth(corpus, Path(work), flags, options.times, options.beside)


if __name__ == "__main__":
    main()
