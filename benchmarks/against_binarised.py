"""`translate` beside Moses2 and Moses on binarised tables, in one run and with the same threads.

MOSES_BIN must hold the programs that binarised_moses.py names. The peers get this project's own tables and language
model, with weights that were tuned without source context. They read tokens, also where `translate` reads and writes
raw text. BLEU is of lowercased tokens.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from binarised_moses import PROGRAMS, binarised
from corpus_folder import CorpusFolder
from measuring import MOSES_EXT, Cost, head, print_heading, print_row, run
from stock_moses import search_flags

import moses_ext
from moses_ext.text.reading import iter_lines
from moses_ext.training.changes import set_context
from tuning import corpus_bleu


def prepare(corpus: CorpusFolder, programs: Path, work: Path) -> None:
    """A model that is in `work` already is used again."""
    dev = "--src", corpus.source(corpus.dev), "--ref", corpus.target(corpus.dev)
    if not (work / "ours").exists():
        run(work, *MOSES_EXT, "train", *corpus.training_flags(), "--out", "ours")
    if moses_ext.Model(work / "ours").dev_bleu is None:
        run(work, *MOSES_EXT, "tune", "ours", *dev)
    if not (work / "exported").exists():
        set_context(moses_ext.Model(work / "ours").copy_to(work / "plain"), moses_ext.TrainingSettings(context="none"))
        run(work, *MOSES_EXT, "tune", "plain", *dev)
        run(work, *MOSES_EXT, "export", "plain", "--out", "exported")
    if not (work / "moses.ini").exists():
        for decoder, ini in binarised(programs, work / "exported").items():
            (work / f"{decoder}.ini").write_text(ini.text())


def write_tokens(corpus: CorpusFolder, work: Path) -> None:
    codec = moses_ext.Model(work / "ours").codec
    lines = (" ".join(codec.read(line, whole=True).tokens) for line in iter_lines(corpus.source(corpus.test)))
    (work / "tokens").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def bleu(corpus: CorpusFolder, work: Path, output: str, is_tokenised: bool) -> float:
    codec, sources = moses_ext.Model(work / "ours").codec, list(iter_lines(corpus.source(corpus.test)))

    def tokenised(path: Path) -> list[str]:
        return [" ".join(codec.reference_tokens(*pair)) for pair in zip(iter_lines(path), sources, strict=True)]

    lines = [line.strip() for line in iter_lines(work / output)] if is_tokenised else tokenised(work / output)
    return corpus_bleu(lines, [[line] for line in tokenised(corpus.target(corpus.test))])


def compare(corpus: CorpusFolder, programs: Path, work: Path, threads: int, rounds: int) -> None:
    ours = partial(run, work, *MOSES_EXT, "translate", "ours", "--threads", threads)
    flags = *search_flags(), "-threads", threads, "-v", 0
    systems: dict[str, Callable[..., Cost]] = {
        "Moses2": partial(run, work, programs / "moses2", "-f", "moses2.ini", *flags),
        "Moses": partial(run, work, programs / "moses", "-f", "moses.ini", *flags),
        "translate": ours,
        "translate --no-rerank": partial(ours, "--no-rerank"),
    }
    inputs = {name: work / "tokens" if name.startswith("Moses") else corpus.source(corpus.test) for name in systems}
    # These runs also bring each system's files into memory.
    megabytes = {
        name: system(stdin=inputs[name], stdout=f"{name}.out", workers_every=0.1).megabytes
        for name, system in systems.items()
    }
    wholes, starts = defaultdict(list), defaultdict(list)
    # In turns, so that a drift of the machine's speed touches all alike.
    for _, (name, system) in product(range(rounds), systems.items()):
        wholes[name].append(system(stdin=inputs[name]).seconds)
        starts[name].append(system(stdin=head(inputs[name], 1, work / "line")).seconds)
    whole = {name: median(wholes[name]) for name in systems}
    rest = {name: whole[name] - median(starts[name]) for name in systems}

    print_heading("system", "time", "speed, over Moses2's", "one line", "speed on the others", "memory", "BLEU")
    for name in systems:
        print_row(
            name,
            f"{whole[name]:.2f} s",
            f"{whole['Moses2'] / whole[name]:.2f}x",
            f"{median(starts[name]):.2f} s",
            f"{rest['Moses2'] / rest[name]:.2f}x",
            f"{megabytes[name]:,.0f} MB",
            f"{bleu(corpus, work, f'{name}.out', is_tokenised=name.startswith('Moses')):.2f}",
        )


def compare_on_binarised_tables(corpus: CorpusFolder, programs: Path, work: Path, threads: int, rounds: int) -> None:
    if missing := [name for name in PROGRAMS if not (programs / name).is_file()]:
        print(f"MOSES_BIN has no {', '.join(missing)}, so there is no comparison on binarised tables.")
        return
    prepare(corpus, programs, work)
    write_tokens(corpus, work)
    compare(corpus, programs, work, threads, rounds)
