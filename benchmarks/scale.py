"""How training and translating grow with the corpus, and how memory grows with the input."""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus_folder import CorpusFolder
from measuring import MOSES_EXT, head, print_heading, print_row, run

SWAPPED_SHARE = 0.15
RARE_BELOW, RENAMED_SHARE = 4, 0.5
STREAM_PAIRS, STREAM_WORDS = 2000, 4

Lines = list[list[str]]


def training_files(corpus: CorpusFolder) -> list[Path]:
    return [corpus.source("train"), corpus.target("train"), corpus.folder / "train.align"]


def read(path: Path) -> Lines:
    with path.open(encoding="utf-8-sig", newline="\n") as lines:
        return [line.split() for line in lines]


def sole_links(links: list[str]) -> list[tuple[int, int]]:
    pairs = [(int(i), int(j)) for i, j in (link.split("-") for link in links)]
    of_source, of_target = Counter(i for i, _ in pairs), Counter(j for _, j in pairs)
    return [(i, j) for i, j in pairs if of_source[i] == of_target[j] == 1]


def copies(source: Lines, target: Lines, alignment: Lines, count: int) -> Iterator[tuple[list[str], ...]]:
    """The corpus, then variants of it: swapped word pairs make new phrases, and renamed rare words new words."""
    rows, rng = list(zip(source, target, alignment, strict=True)), random.Random(0)
    yield from rows
    sole = [sole_links(links) for links in alignment]
    word_pairs = [(f[i], e[j]) for f, e, links in zip(source, target, sole, strict=True) for i, j in links]
    counts = Counter(word for line in (*source, *target) for word in line)
    for copy in range(1, count):
        names = {w: f"{w}{copy}x" for w, n in counts.items() if n < RARE_BELOW and rng.random() < RENAMED_SHARE}
        for (given, wanted, links), places in zip(rows, sole, strict=True):
            f, e = list(given), list(wanted)
            for i, j in places:
                if rng.random() < SWAPPED_SHARE:
                    f[i], e[j] = rng.choice(word_pairs)
            yield [names.get(w, w) for w in f], [names.get(w, w) for w in e], links


def grown(corpus: CorpusFolder, times: int, folder: Path) -> CorpusFolder:
    folder.mkdir()
    larger = replace(corpus, folder=folder)
    source, target, alignment = map(read, training_files(corpus))
    sides = zip(*copies(source, target, alignment, times), strict=True)
    for path, lines in zip(training_files(larger), sides, strict=True):
        path.write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")
    return larger


def sizes(corpus: CorpusFolder) -> dict[str, float]:
    source = read(corpus.source("train"))
    return {
        "sentence pairs": len(source),
        "distinct source words": len({word for line in source for word in line}),
        "distinct source trigrams": len({tuple(line[i : i + 3]) for line in source for i in range(len(line) - 2)}),
    }


def measure(corpus: CorpusFolder, test: Path, work: Path, flags: list[str]) -> dict[str, float]:
    training = run(work, *MOSES_EXT, "train", *corpus.training_flags(), "--out", "model", *flags)
    translate = *MOSES_EXT, "translate", "model", *flags
    start, whole = run(work, *translate, stdin=head(test, 1, work / "line")), run(work, *translate, stdin=test)
    return {
        "train, s": training.seconds,
        "train, MB": training.megabytes,
        "model, MB": sum(path.stat().st_size for path in (work / "model").rglob("*")) / 2**20,
        "first translation, s": start.seconds,
        "each further sentence, ms": 1000 * (whole.seconds - start.seconds) / (len(read(test)) - 1),
    }


def growth(corpus: CorpusFolder, times: int, work: Path, flags: list[str]) -> None:
    # A child's peak memory starts at its parent's, so the large lists are made in another process.
    with ProcessPoolExecutor(1) as other:
        larger = other.submit(grown, corpus, times, work / "larger").result()
        small, large = other.map(sizes, (corpus, larger))
    small |= measure(corpus, corpus.source(corpus.test), work, flags)
    large |= measure(larger, corpus.source(corpus.test), work, flags)
    print_heading("", "the corpus", f"{times} times the corpus", "ratio")
    for name, value in small.items():
        digits = 0 if value >= 100 else 1
        print_row(name, f"{value:,.{digits}f}", f"{large[name]:,.{digits}f}", f"{large[name] / value:.1f}x")


def streaming(corpus: CorpusFolder, lines: int, work: Path, flags: list[str]) -> None:
    """A small model and short lines, so that a million take minutes, and mapped files do not hide a leak."""
    small = replace(corpus, folder=work)
    for whole, part in zip(training_files(corpus), training_files(small), strict=True):
        head(whole, STREAM_PAIRS, part)
    run(work, *MOSES_EXT, "train", *small.training_flags(), "--out", "small", *flags)
    starts = [" ".join(line[:STREAM_WORDS]) for line in read(corpus.source(corpus.test))]
    print_heading("lines in one run of translate", "time and peak memory")
    for count in (1000, lines):
        with (work / "input").open("w", encoding="utf-8") as out:
            out.writelines(f"{text} {number}\n" for number, text in enumerate(islice(cycle(starts), count)))
        print_row(f"{count:,}", run(work, *MOSES_EXT, "translate", "small", *flags, stdin=work / "input"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    CorpusFolder.add_options(parser)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--times", type=int, default=10, help="the size of the larger corpus; 0 skips it")
    parser.add_argument("--lines", type=int, default=1_000_000, help="the length of the long input; 0 skips it")
    options = parser.parse_args()
    corpus, flags = CorpusFolder.of(options), ["--threads", str(options.threads)] if options.threads else []
    with TemporaryDirectory() as work:
        if options.lines:
            streaming(corpus, options.lines, Path(work), flags)
        if options.times:
            growth(corpus, options.times, Path(work), flags)


if __name__ == "__main__":
    main()
