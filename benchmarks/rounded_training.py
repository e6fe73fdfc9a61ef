"""Train a neural model on one core with products in float32, and again with the 16 bits that suit this CPU.

    python benchmarks/rounded_training.py --corpus CORPUS

The corpus must be tokenised and aligned. The times include learning the subwords and writing the model.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch
from corpus_folder import CorpusFolder
from measuring import print_heading, print_row

from moses_ext.alignment.links import read_alignment
from moses_ext.neural import NeuralModel, NeuralSettings, train_neural
from moses_ext.neural.products import fastest_factor_type
from moses_ext.text.reading import iter_lines


def tokens(path: Path) -> list[list[str]]:
    return [line.split() for line in iter_lines(path)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    CorpusFolder.add_options(parser)
    parser.add_argument("--epochs", type=int, default=2)
    options = parser.parse_args()
    corpus = CorpusFolder.of(options)
    if not corpus.is_aligned:
        raise SystemExit(f"{corpus.folder} needs train.align.")
    fastest = fastest_factor_type(torch.device("cpu"), threads=1)
    if fastest == torch.float32:
        raise SystemExit("This CPU has no faster products than those in float32.")
    source, target = tokens(corpus.source("train")), tokens(corpus.target("train"))
    alignment = read_alignment(corpus.folder / "train.align", list(map(len, source)), list(map(len, target)))
    settings = NeuralSettings(epochs=options.epochs, device="cpu")

    print_heading("products", "seconds", "held-out loss", "speed")
    seconds = []
    for kind in (torch.float32, fastest):
        with TemporaryDirectory() as folder, patch("moses_ext.neural.trainer.fastest_factor_type", return_value=kind):
            started = time.perf_counter()
            train_neural(source, target, Path(folder), settings, alignment=alignment, threads=1)
            seconds.append(time.perf_counter() - started)
            loss = NeuralModel.load(Path(folder)).record["held_out_losses"][-1]
        name = str(kind).removeprefix("torch.")
        print_row(name, f"{seconds[-1]:.0f}", f"{loss:.3f}", f"{seconds[0] / seconds[-1]:.1f}x")


if __name__ == "__main__":
    main()
