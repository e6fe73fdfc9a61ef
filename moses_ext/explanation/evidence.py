"""Table 3 of Costa-jussà et al. 2014: a source phrase's competing targets, and the training pairs behind each."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise, product

import numpy as np
from numpy.typing import NDArray

from moses_ext.explanation.similarity import TrainingPair, readable, training_pair
from moses_ext.index.lookup import TRANSLATION_SCORES
from moses_ext.model.opening import Model
from moses_ext.native._core import Candidates
from moses_ext.tables.sentence import TableMaker
from sentctx import Origins, largest_cosine

Words = tuple[str, ...]
Scores = Mapping[Words, Sequence[float]]
"""A source phrase's targets, each with its table scores as natural logs."""

_GAPS = ("[X1]", "[X2]")
_FORWARD, _INVERSE = 2, 0  # p(e|f) and p(f|e) among Moses's four scores
_MOST_PLACEMENTS = 30


@dataclass(frozen=True)
class Target:
    text: str
    forward: float | None
    """p(target | source); None if a user's table does not have Moses's four scores."""
    inverse: float | None
    context: dict[str, float]
    """Such as {"lsi cosine": 0.9, "lsi weighted": 0.4}; the second is a probability. Empty without context."""
    used_with_context: bool
    """For a model without context: used in its one translation."""
    used_without_context: bool
    sentences: int
    """How many training pairs it came from. `examples` are those most like the input."""
    examples: list[TrainingPair]


@dataclass(frozen=True)
class Phrase:
    """A source phrase, or a rule's source side with the gaps [X1] and [X2]."""

    source: str
    targets: list[Target]
    competitors: int
    """How many targets the table holds for it; 0 for an unknown word."""


def scores_beside(pairs: Candidates, row: int) -> dict[Words, Sequence[float]]:
    """All targets of the source side that the pair in `row` has."""
    source = pairs.pair(row)[0]
    found: dict[Words, Sequence[float]] = {}
    while row and pairs.pair(row - 1)[0] == source:
        row -= 1
    while row < len(pairs) and (pair := pairs.pair(row))[0] == source:
        found[tuple(pair[1])] = pair[2]
        row += 1
    return found


def likeliest_first(scores: Scores) -> Scores:
    return dict(sorted(scores.items(), key=lambda item: -item[1][_FORWARD]))


class Evidence:
    """What the corpus index holds for one sentence. A user's own table may have pairs that the index lacks."""

    def __init__(self, model: Model, tokens: Sequence[str], targets: int, examples: int) -> None:
        self._model, self._targets, self._examples = model, targets, examples
        self.cosines: list[NDArray[np.float32]] = [space.similarities([tokens])[0] for space in model.spaces]
        self._groups: dict[Words, range] = {}
        self._columns: list[str] = []
        self._pairs: Candidates | None = None
        if not model.has("index"):
            return
        maker = TableMaker(model.index, model.spaces, model.manifest.context_features)
        self._columns, self._pairs = maker.context_columns(), maker.tables([tokens])[0].pairs
        assert self._pairs is not None
        self._origins = Origins(*self._pairs.origins())
        starts = self._origins.source_starts.tolist()
        self._groups = {tuple(self._pairs.pair(a)[0]): range(a, b) for a, b in pairwise(starts)}

    def usual_cosines(self) -> list[float]:
        """Under each encoder, the mean over source phrases of the largest cosine among their pairs."""
        if not self._groups:
            return [0.0] * len(self.cosines)
        starts = self._origins.source_starts[:-1]
        return [float(np.maximum.reduceat(largest_cosine(row, self._origins), starts).mean()) for row in self.cosines]

    def indexed(self, source: Words) -> Scores:
        rows = self._groups.get(source)
        return scores_beside(self._pairs, rows[0]) if self._pairs and rows else {}

    def phrase(self, source: Words, scores: Scores, used: Collection[Words], used_without: Collection[Words]) -> Phrase:
        """The likeliest targets, by the table or by the context, and always those that were used."""
        indexed = self.indexed(source)
        rows = dict(zip(indexed, self._groups.get(source, ()), strict=True))

        def probability(target: Words, column: int) -> float | None:
            usual = len(scores[target]) >= TRANSLATION_SCORES + len(self._columns)
            return math.exp(scores[target][column]) if usual else None

        def context(target: Words) -> dict[str, float]:
            values = zip(self._columns, indexed[target][TRANSLATION_SCORES:], strict=False) if target in rows else ()
            return {name: math.exp(value) if name.endswith("weighted") else value for name, value in values}

        def promise(target: Words) -> float:
            weighted = [value for name, value in context(target).items() if name.endswith("weighted")]
            return max([probability(target, _FORWARD) or 0, *weighted])

        shown = {*sorted(scores, key=promise, reverse=True)[: self._targets], *used, *used_without}
        targets = [
            Target(
                readable(self._model, target, self._model.tgt_lang),
                probability(target, _FORWARD),
                probability(target, _INVERSE),
                context(target),
                target in used,
                target in used_without,
                *(self._behind(rows[target], source, target) if target in rows else (0, [])),
            )
            for target in scores
            if target in shown
        ]
        targets.sort(key=lambda target: -(target.forward or 0))
        return Phrase(readable(self._model, source, self._model.src_lang), targets, len(scores))

    def _behind(self, row: int, source: Words, target: Words) -> tuple[int, list[TrainingPair]]:
        origins, index = self._origins, self._model.index
        sentences = np.unique(origins.sentences[origins.pair_starts[row] : origins.pair_starts[row + 1]])
        if self.cosines:
            sentences = sentences[np.argsort(-self.cosines[0][sentences], kind="stable")]
        examples = []
        for sentence in sentences[: self._examples].tolist():
            links = index.alignment[sentence].tolist()
            marked = _extracted_from(source, index.source[sentence], target, index.target[sentence], links)
            cosine = float(self.cosines[0][sentence]) if self.cosines else None
            examples.append(training_pair(self._model, sentence, cosine, marked))
        return len(sentences), examples


def _extracted_from(
    source: Words, source_words: Sequence[str], target: Words, target_words: Sequence[str], links: list[list[int]]
) -> tuple[Collection[int], Collection[int]]:
    """The positions of a pair's words. Where a side occurs twice, the word links tell which was meant."""

    def fit(placed: tuple[Collection[int], Collection[int]]) -> int:
        ends_inside = [(s in placed[0]) + (t in placed[1]) for s, t in links]
        return ends_inside.count(2) - ends_inside.count(1)

    in_source = islice(placements(source, source_words), _MOST_PLACEMENTS)
    in_target = islice(placements(target, target_words), _MOST_PLACEMENTS)
    return max(product(in_source, in_target), key=fit, default=((), ()))


def placements(side: Words, words: Sequence[str]) -> Iterator[tuple[int, ...]]:
    """Each way in which the words of a phrase, or of a rule with gaps, lie in a sentence."""
    runs = [list(run) for is_gap, run in groupby(side, _GAPS.__contains__) if not is_gap]

    def place(remaining: list[list[str]], first: int) -> Iterator[tuple[int, ...]]:
        if not remaining:
            yield ()
            return
        for start in range(first, len(words)):
            if list(words[start : (end := start + len(remaining[0]))]) == remaining[0]:
                yield from ((*range(start, end), *rest) for rest in place(remaining[1:], end + 1))

    return place(runs, 0)
