"""`translate` beside Moses2 and Moses on binarised tables, in one run and with the same threads.

MOSES_BIN must hold the programs that binarised_moses.py names. The peers get this project's own tables and language
model, with weights that were tuned without source context. They read tokens, also where `translate` reads and writes
raw text. BLEU is of lowercased tokens.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median_low

from binarised_moses import PROGRAMS, binarised
from corpus_folder import CorpusFolder
from measuring import MOSES_EXT, Cost, print_heading, print_row, run
from stock_moses import search_flags

import moses_ext
from moses_ext.text.reading import iter_lines
from moses_ext.training.changes import set_context
from tuning import corpus_bleu

ROUNDS = 3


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


def compare(corpus: CorpusFolder, programs: Path, work: Path, threads: int) -> None:
    ours = partial(run, work, *MOSES_EXT, "translate", "ours", "--threads", threads, stdin=corpus.source(corpus.test))
    flags = *search_flags(), "-threads", threads, "-v", 0
    systems: dict[str, Callable[..., Cost]] = {
        "Moses2": partial(run, work, programs / "moses2", "-f", "moses2.ini", *flags, stdin=work / "tokens"),
        "Moses": partial(run, work, programs / "moses", "-f", "moses.ini", *flags, stdin=work / "tokens"),
        "translate": ours,
        "translate --no-rerank": partial(ours, "--no-rerank"),
    }
    # In turns, so that a drift of the machine's speed touches all alike.
    turns = [{name: system(stdout=f"{name}.out") for name, system in systems.items()} for _ in range(ROUNDS)]
    middle = {
        name: median_low((turn[name].seconds, number) for number, turn in enumerate(turns))[1] for name in systems
    }
    costs = {name: turns[number][name] for name, number in middle.items()}
    print_heading("system", "time and memory", "speed, over Moses2's", "BLEU")
    for name, cost in costs.items():
        score = bleu(corpus, work, f"{name}.out", is_tokenised=name.startswith("Moses"))
        print_row(name, cost, f"{costs['Moses2'].seconds / cost.seconds:.2f}x", f"{score:.2f}")


def compare_on_binarised_tables(corpus: CorpusFolder, programs: Path, work: Path, threads: int) -> None:
    if missing := [name for name in PROGRAMS if not (programs / name).is_file()]:
        print(f"MOSES_BIN has no {', '.join(missing)}, so there is no comparison on binarised tables.")
        return
    prepare(corpus, programs, work)
    write_tokens(corpus, work)
    compare(corpus, programs, work, threads)
