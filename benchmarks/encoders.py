"""Compare the sentence encoders on pairs held out of a tokenised corpus.

    python benchmarks/encoders.py --src train.en --src-lang en --domains train.domain

docs/context.md explains the columns. Set OMP_NUM_THREADS=1: the times are CPU times.
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sentctx import SentenceSpace
from sentctx.autoencoder.encoding import collect_terms
from sentctx.encoder import Training

HELD_OUT = 1000
NEIGHBOURS = 10

Lines = list[list[str]]


def read(path: Path) -> Lines:
    with path.open(encoding="utf-8-sig", newline="\n") as lines:
        return [line.split() for line in lines]


def split(source: Lines, most: int | None) -> tuple[list[int], list[int]]:
    """The ids of the training sentences, and of held-out ones that occur only once."""
    order = np.random.default_rng(0).permutation(len(source)).tolist()
    copies = Counter(map(tuple, source))
    held_out = [i for i in order if copies[tuple(source[i])] == 1][: min(HELD_OUT, len(source) // 5)]
    taken = set(held_out)
    return sorted([i for i in order if i not in taken][:most]), held_out


def domain_agreement(space: SentenceSpace, queries: Lines, wanted: np.ndarray, domains: np.ndarray) -> str:
    shares = np.array([domains[ids] for ids, _ in space.nearest(queries, NEIGHBOURS)]) == wanted[:, None]
    by_domain = np.mean([shares[wanted == domain].mean() for domain in np.unique(wanted)])
    return f"{shares.mean():.1%} | {by_domain:.1%}"


def chance_agreement(wanted: np.ndarray, domains: np.ndarray) -> str:
    shares = {domain: np.mean(domains == domain) for domain in np.unique(wanted)}
    return f"{np.mean([shares[domain] for domain in wanted]):.1%} | {np.mean(list(shares.values())):.1%}"


def losses_without_pretraining(sentences: Lines, training: Training) -> list[float]:
    from sentctx.autoencoder.schedule import Schedule, train_network

    vocabulary = collect_terms(sentences, training)
    schedule = Schedule(pretraining_epochs=0)
    return train_network(vocabulary.bags(sentences), len(vocabulary), training, schedule)[1]["held_out_losses"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--src", type=Path, required=True)
    parser.add_argument("--src-lang", required=True)
    parser.add_argument("--domains", type=Path, help="one label per line of --src")
    parser.add_argument("--context", nargs="+", default=["tfidf", "lsi", "dae"])
    parser.add_argument("--paper", action="store_true", help="use the paper's settings")
    parser.add_argument("--sentences", type=int, help="train on a sample of this size")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the spaces")
    return parser.parse_args()


def compare(arguments: argparse.Namespace, folder: Path) -> None:
    source = read(arguments.src)
    kept, held_out = split(source, arguments.sentences)
    sentences, queries = [source[i] for i in kept], [source[i] for i in held_out]
    domains = np.array([" ".join(label) for label in read(arguments.domains)]) if arguments.domains else None

    print(f"{len(sentences)} training sentences, {len(queries)} held out\n")
    print("| encoder | training, s | query, ms | same domain | mean over domains |")
    print("|---|---:|---:|---:|---:|")
    if domains is not None:
        print(f"| chance | | | {chance_agreement(domains[held_out], domains[kept])} |")
    with_pretraining = None
    settings = {"device": arguments.device, "paper": arguments.paper}
    for number, kind in enumerate(arguments.context):
        started = time.process_time()
        space = SentenceSpace.train(kind, sentences, arguments.src_lang, folder / str(number), **settings)
        seconds = time.process_time() - started
        space.similarities(queries[:1])  # loading is not a query's cost
        started = time.process_time()
        rows = sum(map(len, space.similarity_blocks(queries)))
        milliseconds = 1000 * (time.process_time() - started) / rows
        same = "|" if domains is None else domain_agreement(space, queries, domains[held_out], domains[kept])
        print(f"| {space.kind} | {seconds:.1f} | {milliseconds:.2f} | {same} |", flush=True)
        with_pretraining = space.report.get("held_out_losses", with_pretraining)

    if with_pretraining:
        print("\nThe autoencoder's held-out loss after each epoch of fine-tuning, in nats per sentence")
        print("with pre-training:   ", *(f"{loss:.2f}" for loss in with_pretraining), flush=True)
        without = losses_without_pretraining(sentences, Training(arguments.src_lang, **settings))
        print("without pre-training:", *(f"{loss:.2f}" for loss in without))


if __name__ == "__main__":
    options = parse_arguments()
    with TemporaryDirectory() as scratch:
        compare(options, options.keep or Path(scratch))
