"""Compare the sentence encoders on pairs held out of a tokenised, word-aligned corpus.

    python benchmarks/encoders.py --src train.en --src-lang en --domains train.domain \\
        --tgt train.hi --alignment train.align

docs/context.md explains the columns. Set OMP_NUM_THREADS=1: the times are CPU times.
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sentctx import Origins, SentenceSpace, weighted_log_probability
from sentctx.autoencoder.encoding import collect_terms
from sentctx.encoder import Training

HELD_OUT = 1000
NEIGHBOURS = 10
PLAIN_SHARE = 0.15  # the plain p(e|f) is a feature too, so the weighted one never decides alone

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


class WordPrediction:
    """How much weighting by similarity raises the log probability of a word's aligned translation."""

    def __init__(self, source: Lines, target: Lines, links: Lines, kept: list[int], held_out: list[int]):
        def translations(i: int) -> Iterator[tuple[str, tuple[str, ...]]]:
            aligned = defaultdict(list)
            for s, t in sorted(tuple(map(int, link.split("-"))) for link in links[i]):
                aligned[s].append(target[i][t])
            return ((source[i][s], tuple(words)) for s, words in aligned.items())

        occurrences: dict[str, dict[tuple[str, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
        for sentence, i in enumerate(kept):
            for word, translation in translations(i):
                occurrences[word][translation].append(sentence)
        origins = {word: self._origins(list(by_translation.values())) for word, by_translation in occurrences.items()}
        self.cases = [  # for each held-out sentence: the ambiguous words whose translation was seen
            [
                (origins[word], list(occurrences[word]).index(translation))
                for word, translation in translations(i)
                if len(occurrences[word]) > 1 and translation in occurrences[word]
            ]
            for i in held_out
        ]

    @staticmethod
    def _origins(pairs: list[list[int]]) -> Origins:
        sentences = np.concatenate(pairs).astype(np.uint32)
        starts = np.cumsum([0, *map(len, pairs)])
        return Origins(sentences, np.ones(len(sentences), np.float32), starts, np.array([0, len(pairs)]))

    def gain(self, space: SentenceSpace, queries: Lines) -> float:
        rows = (row for block in space.similarity_blocks(queries) for row in block)
        ratios = [
            np.exp(weighted_log_probability(row, origins, space.sharpness)[pair])
            / (np.diff(origins.pair_starts)[pair] / len(origins.sentences))
            for row, cases in zip(rows, self.cases, strict=True)
            for origins, pair in cases
        ]
        return float(np.log(PLAIN_SHARE + (1 - PLAIN_SHARE) * np.array(ratios)).mean())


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
    parser.add_argument("--tgt", type=Path)
    parser.add_argument("--alignment", type=Path)
    parser.add_argument("--context", nargs="+", default=["tfidf", "lsi", "dae"])
    parser.add_argument("--paper", action="store_true", help="use the paper's settings")
    parser.add_argument("--sentences", type=int, help="train on a sample of this size")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the spaces")
    arguments = parser.parse_args()
    if bool(arguments.tgt) != bool(arguments.alignment):
        parser.error("--tgt and --alignment go together")
    return arguments


def compare(arguments: argparse.Namespace, folder: Path) -> None:
    source = read(arguments.src)
    kept, held_out = split(source, arguments.sentences)
    sentences, queries = [source[i] for i in kept], [source[i] for i in held_out]
    domains = np.array([" ".join(label) for label in read(arguments.domains)]) if arguments.domains else None
    prediction = None
    if arguments.tgt:
        prediction = WordPrediction(source, read(arguments.tgt), read(arguments.alignment), kept, held_out)

    print(f"{len(sentences)} training sentences, {len(queries)} held out\n")
    print("| encoder | training, s | query, ms | same domain | mean over domains | word prediction, nats |")
    print("|---|---:|---:|---:|---:|---:|")
    if domains is not None:
        print(f"| chance | | | {chance_agreement(domains[held_out], domains[kept])} | 0 |")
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
        gain = f"{prediction.gain(space, queries):+.3f}" if prediction else ""
        print(f"| {space.kind} | {seconds:.1f} | {milliseconds:.2f} | {same} | {gain} |", flush=True)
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
