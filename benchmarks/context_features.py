"""How well a model's context features foretell the translation of a word.

    python benchmarks/context_features.py MODEL --documents

Pairs are held out of the model's corpus. A log-linear model chooses among each of their words' other translations,
first by counts alone and then with the features. The gain is in nats a word, and has far less noise than BLEU.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import minimize

from moses_ext import Model
from moses_ext.index.lookup import CorpusIndex
from sentctx import Origins, SentenceSpace, largest_cosine, nearest, weighted_log_probability

HELD_OUT = 1200
DOCUMENT_LINES = 12
# A test set has its own documents, so the lines around a held-out run are not looked up either.
DOCUMENT_MARGIN = 150
CORPUS_WINDOW = 21
MOST_OCCURRENCES, MOST_TRANSLATIONS = 30_000, 30
# As for a corpus of over 100,000 pairs.
SAMPLED, NEAREST = 64, 32


@dataclass(frozen=True)
class Case:
    """A held-out sentence, the translations that its ambiguous words have elsewhere, and the right one of each."""

    row: int
    origins: Origins
    right: list[int]


def aligned_words(index: CorpusIndex) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each linked source token: its sentence, its word, and a number for the target words that it is linked to."""
    links = index.alignment.links
    rows = np.repeat(np.arange(len(index)), np.diff(index.alignment.starts))
    places = index.source.starts[rows] + links[:, 0]
    targets = index.target.tokens[index.target.starts[rows] + links[:, 1]].astype(np.uint64)
    _, firsts, sizes = np.unique(places, return_index=True, return_counts=True)
    ranks = (np.arange(len(places)) - np.repeat(firsts, sizes)).astype(np.uint64)
    translations = np.add.reduceat(targets * np.uint64(1_000_003) ** ranks, firsts)
    return rows[firsts], index.source.tokens[places[firsts]], translations


def cases_of(index: CorpusIndex, held_out: Sequence[int], hidden: np.ndarray) -> Iterator[Case]:
    rows, words, translations = aligned_words(index)
    known = np.flatnonzero(~hidden[rows])
    known = known[np.argsort(words[known], kind="stable")]
    known_words = words[known]

    @cache
    def occurrences(word: int) -> dict[int, np.ndarray]:
        start, end = np.searchsorted(known_words, [word, word + 1])
        tokens = known[start : end : (end - start) // MOST_OCCURRENCES + 1]
        commonest = Counter(translations[tokens].tolist()).most_common(MOST_TRANSLATIONS)
        return {translation: rows[tokens[translations[tokens] == translation]] for translation, _ in commonest}

    for row in held_out:
        pairs, source_starts, right = [], [0], []
        for token in range(*np.searchsorted(rows, [row, row + 1])):
            choices, translation = occurrences(words[token]), int(translations[token])
            if len(choices) > 1 and translation in choices:
                right.append(list(choices).index(translation))
                pairs += choices.values()
                source_starts.append(len(pairs))
        if right:
            sentences = np.concatenate(pairs).astype(np.uint32)
            counts = np.broadcast_to(np.float32(1), len(sentences))
            yield Case(
                row, Origins(sentences, counts, np.cumsum([0, *map(len, pairs)]), np.array(source_starts)), right
            )


def loss(cases: Sequence[Case], features: Sequence[np.ndarray]) -> float:
    """Nats a word under the best weights for the counts and `features`."""
    counts = np.concatenate([np.diff(case.origins.pair_starts) for case in cases])
    sizes = np.concatenate([np.diff(case.origins.source_starts) for case in cases])
    starts = np.cumsum(sizes) - sizes
    right = starts + np.concatenate([case.right for case in cases])
    inputs = np.column_stack([np.log(counts), counts == 1, *features])

    def with_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = inputs @ weights
        log_probabilities = scores - np.repeat(np.logaddexp.reduceat(scores, starts), sizes)
        gradient = np.exp(log_probabilities) @ inputs - inputs[right].sum(axis=0)
        return -log_probabilities[right].mean(), gradient / len(starts)

    return float(minimize(with_gradient, np.eye(inputs.shape[1])[0], jac=True, method="L-BFGS-B").fun)


def sampled(origins: Origins, always_kept: np.ndarray) -> Origins:
    sizes = np.diff(origins.pair_starts)
    size = np.repeat(sizes, sizes)
    place = np.arange(len(size)) - np.repeat(origins.pair_starts[:-1], sizes)
    is_drawn = place * SAMPLED // size != (place - 1) * SAMPLED // size
    counts = np.where(np.isin(origins.sentences, always_kept), 1, is_drawn * np.maximum(size / SAMPLED, 1))
    kept = counts > 0
    pair_starts = np.append(0, np.cumsum(kept))[origins.pair_starts]
    return Origins(origins.sentences[kept], counts[kept].astype(np.float32), pair_starts, origins.source_starts)


def features_of(
    space: SentenceSpace, index: CorpusIndex, runs: Sequence[range], cases: Sequence[Case], hidden: np.ndarray
) -> dict[str, list[np.ndarray]]:
    """The largest cosine and the weighted probability of every choice, under each way to get them."""
    by_row = {case.row: case for case in cases}
    found: dict[str, list[np.ndarray]] = {}

    def add(name: str, cosines: np.ndarray, origins: Origins) -> None:
        both = largest_cosine(cosines, origins), weighted_log_probability(cosines, origins, space.sharpness)
        found.setdefault(name, []).append(np.stack(both))

    for run in runs:
        matrix = space.similarities([index.source[row] for row in run])
        of_document = matrix.mean(axis=0)
        of_documents = uniform_filter1d(of_document, CORPUS_WINDOW)
        for row, cosines in zip(run, matrix, strict=True):
            if case := by_row.get(row):
                add("exact", cosines, case.origins)
                add("sampled", cosines, sampled(case.origins, nearest(np.where(hidden, -1, cosines), NEAREST)))
                add("input", of_document, case.origins)
                add("both", of_documents, case.origins)
    return {name: list(np.hstack(parts)) for name, parts in found.items()}


def held_out_runs(size: int, documents: bool) -> tuple[list[range], np.ndarray]:
    """Runs of lines, and a mask of the sentences that may not be looked up."""
    length, margin = (DOCUMENT_LINES, DOCUMENT_MARGIN) if documents else (1, 0)
    possible = np.arange(margin, size - length - margin, length + 2 * margin)
    starts = np.sort(np.random.default_rng(0).permutation(possible)[: min(HELD_OUT // length, len(possible) // 5)])
    hidden = np.zeros(size, bool)
    for start in starts:
        hidden[start - margin : start + length + margin] = True
    return [range(start, start + length) for start in starts], hidden


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", type=Path, nargs="+", help="models of one corpus and alignment")
    parser.add_argument("--documents", action="store_true", help="the corpus is in the order of its documents")
    arguments = parser.parse_args()
    models = [Model(folder) for folder in arguments.models]
    index = models[0].index
    runs, hidden = held_out_runs(len(index), arguments.documents)
    copies = Counter(hash(tuple(sentence)) for sentence in index.source)
    unique = [row for run in runs for row in run if copies[hash(tuple(index.source[row]))] == 1]
    cases = list(cases_of(index, unique, hidden))
    plain = loss(cases, [])
    print(f"{sum(len(case.right) for case in cases):,} words; by counts alone, {plain:.3f} nats a word\n")

    for model in models:
        for space in model.spaces:
            features = features_of(space, index, runs, cases, hidden)
            own = features["exact"]
            tried = {"largest cosine": own[:1], "with the weighted probability": own}
            tried |= {"largest cosine, sampled": features["sampled"][:1], "both, sampled": features["sampled"]}
            if arguments.documents:
                tried["both, and the input's document"] = own + features["input"]
                tried["both, and the documents of input and corpus"] = own + features["both"]
            print(f"{model.folder}, {space.kind}")
            for name, columns in tried.items():
                print(f"  {plain - loss(cases, columns):+.3f}  {name}", flush=True)


if __name__ == "__main__":
    main()
