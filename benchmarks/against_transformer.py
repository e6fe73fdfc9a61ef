"""`--preset best` beside JoeyNMT's small Transformer, which gets the same corpus, cores and minutes.

    python benchmarks/against_transformer.py --corpus CORPUS --work FOLDER

small_transformer.py says what to install. Further flags go to `moses-ext train`.
"""

import argparse
import shlex
import sys
from pathlib import Path

from corpus_folder import CorpusFolder
from measuring import MOSES_EXT, print_heading, print_row, run

from moses_ext.text.reading import iter_lines
from tuning import corpus_bleu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    CorpusFolder.add_options(parser)
    parser.add_argument("--work", type=Path, required=True, help="keeps the models and their output")
    parser.add_argument("--peer", type=shlex.split, default=[], help="its flags, as in --peer='--dropout 0.1'")
    options, flags = parser.parse_known_args()
    corpus, work = CorpusFolder.of(options), options.work
    work.mkdir(parents=True, exist_ok=True)
    references = [[line] for line in iter_lines(corpus.target(corpus.test))]

    def bleu(output: str) -> float:
        return corpus_bleu(list(iter_lines(work / output)), references)

    ours = run(work, *MOSES_EXT, "train", *corpus.training_flags(), "--preset", "best", "--out", "model", *flags)
    ours += run(
        work, *MOSES_EXT, "tune", "model", "--src", corpus.source(corpus.dev), "--ref", corpus.target(corpus.dev)
    )
    translating = run(work, *MOSES_EXT, "translate", "model", stdin=corpus.source(corpus.test), stdout="test.out")
    print_heading("system", "test BLEU", "training and tuning", "translating")
    print_row(
        "moses-ext", f"{bleu('test.out'):.2f}", ours, f"{len(references) / translating.seconds:.1f} sentences a second"
    )

    named = "--languages", f"{corpus.src_lang}-{corpus.tgt_lang}", "--dev", corpus.dev, "--test", corpus.test
    settings = "--minutes", ours.seconds / 60, "--out", "peer", *options.peer
    script = Path(__file__).resolve().with_name("small_transformer.py")
    peer = run(work, sys.executable, script, "--corpus", corpus.folder, *named, *settings, stdout="peer.txt")
    print_row("Transformer", f"{bleu('peer/test.out'):.2f}", peer, list(iter_lines(work / "peer.txt"))[-1])


if __name__ == "__main__":
    main()
