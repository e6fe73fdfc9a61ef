"""What stands between two words of the target language: a logistic regression, fitted to its text."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moses_ext.text.learned.lines import Word
from moses_ext.text.learned.shapes import WORD, gap_features, is_straight_quote_beside_word, shapes_of, usual_gap

# What the fallback rules' gap starts with. One example in the corpus outweighs it.
_FALLBACK_SCORE = 2.0
_PULL_TO_OLD_WEIGHTS = 1.0
_SMALLEST_WEIGHT = 0.02
_EXAMPLES_PER_PAIR = 3000
_MOST_GAPS = 6
_ITERATIONS = 60


class Guess(NamedTuple):
    gap: str
    certainty: float
    """Of there being a space or none. 0 where the corpus never has these two shapes side by side."""


class _Example(NamedTuple):
    features: tuple[str, ...]
    usual: str
    gap: str


@dataclass
class Spacing:
    language: str
    clitics: Sequence[str] = ()
    gaps: Sequence[str] = (" ", "")
    weights: dict[str, list[float]] = field(default_factory=dict)
    """For each feature, a weight for each of `gaps`, or for the first of them."""
    seen: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each pair of shapes, how often it has each gap."""

    def guesses(self, words: Sequence[Word], are_paired: bool = False) -> Iterator[Guess]:
        """For each word after the first. Each guess reads the gap before, so set that before taking the next.

        In a corpus, what looks like a closing ' may be an apostrophe or open a quote, so the weights heed the words
        around it. If the quotes `are_paired` for certain, they are spaced as most such quotes are.
        """
        shapes = shapes_of(words, self.clitics)
        for position in range(1, len(words)):
            if shapes[position - 1] == shapes[position] == WORD:
                yield Guess(" ", 1.0)
                continue
            usual = usual_gap(words, shapes, position, self.language)
            features = gap_features(words, shapes, position, usual)
            seen = self.seen.get(features[0], {})
            if are_paired and seen and is_straight_quote_beside_word(shapes[position - 1], shapes[position]):
                yield Guess(max(seen, key=seen.__getitem__), 1.0)
                continue
            scores = [_FALLBACK_SCORE if gap == usual else 0.0 for gap in self.gaps]
            for feature in features:
                for column, weight in enumerate(self.weights.get(feature, ())):
                    scores[column] += weight
            yield self._guess(scores, seen)

    def _guess(self, scores: list[float], seen: dict[str, int]) -> Guess:
        best = max(scores)
        gap = self.gaps[scores.index(best)]
        if not seen:
            return Guess(gap, 0.0)
        odds = {other: math.exp(score - best) for other, score in zip(self.gaps, scores, strict=True)}
        # A corpus with few examples, all alike, has a habit too.
        return Guess(gap, max(_share_like(gap, odds), _share_like(gap, seen)))

    def updated(self, lines: Iterable[Sequence[Word]]) -> "Spacing":
        """Fitted to `lines`, and as near to the present weights as they allow."""
        examples = self._examples(lines)
        seen_gaps = Counter(example.gap for example in examples)
        gaps = list(dict.fromkeys([*self.gaps, *(gap for gap, _ in seen_gaps.most_common())]))[:_MOST_GAPS]
        examples = {example: count for example, count in examples.items() if example.gap in gaps}
        features = list(dict.fromkeys(feature for example in examples for feature in example.features))
        if not features:
            return self
        old = np.zeros((len(features), len(gaps)))
        for row, feature in enumerate(features):
            if known := self.weights.get(feature):
                old[row, : len(known)] = known
        fitted = _fit(examples, features, gaps, old)
        seen = defaultdict(Counter, {pair: Counter(counts) for pair, counts in self.seen.items()})
        for example, count in examples.items():
            seen[example.features[0]][example.gap] += count
        is_telling = (np.abs(fitted).max(axis=1) >= _SMALLEST_WEIGHT).tolist()
        weights = dict(self.weights)
        for feature, row, tells in zip(features, fitted.round(3).tolist(), is_telling, strict=True):
            if tells or feature in weights:
                weights[feature] = row
        return Spacing(
            self.language, self.clitics, gaps, weights, {pair: dict(counts) for pair, counts in seen.items()}
        )

    def _examples(self, lines: Iterable[Sequence[Word]]) -> dict[_Example, int]:
        """Each with how often it occurs. A common pair of shapes is only sampled."""
        cases: dict[tuple[str, str], list[tuple[Sequence[Word], list[str], int]]] = defaultdict(list)
        for words in lines:
            shapes = shapes_of(words, self.clitics)
            for position in range(1, len(words)):
                if not shapes[position - 1] == shapes[position] == WORD and "\t" not in words[position].gap:
                    cases[shapes[position - 1], shapes[position]].append((words, shapes, position))
        examples: Counter[_Example] = Counter()
        for places in cases.values():
            for words, shapes, position in places[:: len(places) // _EXAMPLES_PER_PAIR + 1]:
                usual = usual_gap(words, shapes, position, self.language)
                features = gap_features(words, shapes, position, usual)
                examples[_Example(tuple(features), usual, words[position].gap)] += 1
        return examples


def _share_like(gap: str, amounts: Mapping[str, float]) -> float:
    """All kinds of space count as alike."""
    return sum(amount for other, amount in amounts.items() if bool(other) == bool(gap)) / sum(amounts.values())


def _fit(
    examples: dict[_Example, int], features: Sequence[str], gaps: Sequence[str], old: NDArray[np.float64]
) -> NDArray[np.float64]:
    """[features, gaps]. scikit-learn could pull the weights only towards 0, and takes no starting scores."""
    from scipy.optimize import minimize
    from scipy.sparse import csr_matrix
    from scipy.special import log_softmax

    numbers = {feature: number for number, feature in enumerate(features)}
    columns = [numbers[feature] for example in examples for feature in example.features]
    starts = np.cumsum([0, *(len(example.features) for example in examples)])
    inputs = csr_matrix((np.ones(len(columns)), columns, starts))
    one_hot, counts = np.eye(len(gaps)), np.array(list(examples.values()))[:, None]
    fallback = _FALLBACK_SCORE * one_hot[[gaps.index(example.usual) for example in examples]]
    wanted = one_hot[[gaps.index(example.gap) for example in examples]]
    # Frequent features have steep gradients. Scaled so, all converge at about the same pace.
    scale = 1 / np.sqrt(_PULL_TO_OLD_WEIGHTS + 0.02 * (inputs.T @ counts))

    def loss_and_gradient(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        change = scale * flat.reshape(old.shape)
        log_chances = log_softmax(inputs @ (old + change) + fallback, axis=1)
        loss = _PULL_TO_OLD_WEIGHTS / 2 * np.square(change).sum() - (counts * wanted * log_chances).sum()
        gradient = _PULL_TO_OLD_WEIGHTS * change + inputs.T @ (counts * (np.exp(log_chances) - wanted))
        return loss, (scale * gradient).ravel()

    options = {"maxiter": _ITERATIONS, "maxcor": 5}
    found = minimize(loss_and_gradient, np.zeros(old.size), jac=True, method="L-BFGS-B", options=options)
    return old + scale * found.x.reshape(old.shape)
