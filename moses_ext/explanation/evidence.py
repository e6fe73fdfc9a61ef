"""Table 3 of Costa-jussà et al. 2014: a source phrase's competing targets, and the training pairs behind each."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise, product

import numpy as np

from moses_ext.explanation.similarity import TrainingPair, training_pair
from moses_ext.model.opening import Model
from moses_ext.native._core import Candidates
from moses_ext.tables.columns import FORWARD, INVERSE, WEIGHTED
from sentctx import Origins, largest_cosine

Words = tuple[str, ...]
Scores = Mapping[Words, Sequence[float]]
"""A source phrase's targets, each with its table scores as natural logs."""

_GAPS = ("[X1]", "[X2]")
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
    while row > 0 and pairs.pair(row - 1)[0] == source:
        row -= 1
    scores_by_target: dict[Words, Sequence[float]] = {}
    for rival in range(row, len(pairs)):
        rival_source, target, scores, *_ = pairs.pair(rival)
        if rival_source != source:
            break
        scores_by_target[tuple(target)] = scores
    return scores_by_target


def likeliest_first(scores: Scores) -> Scores:
    return dict(sorted(scores.items(), key=lambda item: -item[1][FORWARD]))


class Evidence:
    """What the corpus index holds for one sentence. A user's own table may have pairs that the index lacks."""

    def __init__(self, model: Model, tokens: Sequence[str], targets: int, examples: int) -> None:
        self._model, self._targets, self._examples = model, targets, examples
        self.cosines = [model.pairs.similarities(space, [tokens])[0] for space in range(len(model.spaces))]
        # With Moses's four scores, also for an attached system.
        self._columns = replace(model.columns, context_only=False)
        self._rows_by_source: dict[Words, range] = {}
        if not model.has("index"):
            return
        pairs = replace(model.table_maker, columns=self._columns).table(tokens, self.cosines).pairs
        assert pairs is not None
        self._pairs, self._occurrences = pairs, Origins(*pairs.occurrences())
        for first, end in pairwise(self._occurrences.source_starts.tolist()):
            self._rows_by_source[tuple(pairs.pair(first)[0])] = range(first, end)

    def usual_cosines(self) -> list[float]:
        """Under each encoder, the mean over source phrases of the largest cosine among their pairs."""
        if not self._rows_by_source:
            return [0.0] * len(self.cosines)
        starts = self._occurrences.source_starts[:-1]
        by_pair = [largest_cosine(row, self._occurrences) for row in self.cosines]
        return [float(np.maximum.reduceat(cosines, starts).mean()) for cosines in by_pair]

    def indexed(self, source: Words) -> Scores:
        rows = self._rows_by_source.get(source)
        return scores_beside(self._pairs, rows[0]) if rows else {}

    def phrase(self, source: Words, scores: Scores, used: Collection[Words], used_without: Collection[Words]) -> Phrase:
        """The likeliest targets, by the table or by the context, and always those that were used."""
        indexed = self.indexed(source)
        rows = dict(zip(indexed, self._rows_by_source.get(source, ()), strict=True))
        contexts = {target: self._context(indexed[target]) for target in scores if target in indexed}
        weighted = [column.meaning for column in self._columns.context if column.feature == WEIGHTED]

        def promise(target: Words) -> float:
            in_context = [contexts[target][name] for name in weighted] if target in contexts else []
            return max([self._probability(scores[target], FORWARD) or 0, *in_context])

        shown = {*sorted(scores, key=promise, reverse=True)[: self._targets], *used, *used_without}
        targets = []
        for target in scores:
            if target not in shown:
                continue
            sentences, examples = self._behind(rows[target], source, target) if target in rows else (0, [])
            targets.append(
                Target(
                    text="".join(self._model.codec.readable(target, is_source=False)),
                    forward=self._probability(scores[target], FORWARD),
                    inverse=self._probability(scores[target], INVERSE),
                    context=contexts.get(target, {}),
                    used_with_context=target in used,
                    used_without_context=target in used_without,
                    sentences=sentences,
                    examples=examples,
                )
            )
        targets.sort(key=lambda target: -(target.forward or 0))
        return Phrase("".join(self._model.codec.readable(source, is_source=True)), targets, len(scores))

    def _probability(self, scores: Sequence[float], column: int) -> float | None:
        has_moses_scores = len(scores) >= len(self._columns.translation) + len(self._columns.context)
        return math.exp(scores[column]) if has_moses_scores else None

    def _context(self, scores: Sequence[float]) -> dict[str, float]:
        values = {}
        for column in self._columns.context:
            score = scores[column.position]
            values[column.meaning] = math.exp(score) if column.feature == WEIGHTED else score
        return values

    def _behind(self, row: int, source: Words, target: Words) -> tuple[int, list[TrainingPair]]:
        """How many training pairs gave the pair in `row`, and those of them that are most like the input."""
        occurrences = self._occurrences
        first, end = occurrences.pair_starts[row : row + 2]
        sentences = np.unique(occurrences.sentences[first:end])
        if self.cosines:
            sentences = sentences[np.argsort(-self.cosines[0][sentences], kind="stable")]
        examples = []
        for sentence in sentences[: self._examples].tolist():
            pair = self._model.pairs[sentence]
            marked = _extracted_from(source, pair.source, target, pair.target, pair.links)
            cosine = float(self.cosines[0][sentence]) if self.cosines else None
            examples.append(training_pair(self._model, sentence, cosine, marked))
        return len(sentences), examples


def _extracted_from(
    source: Words,
    source_words: Sequence[str],
    target: Words,
    target_words: Sequence[str],
    links: Sequence[Sequence[int]],
) -> tuple[Collection[int], Collection[int]]:
    """The positions of a pair's words. Where a side occurs twice, the word links tell which was meant."""

    def fit(placed: tuple[Collection[int], Collection[int]]) -> int:
        """Links within the placement, less links that leave it."""
        source_positions, target_positions = placed
        ends_inside = [(given in source_positions) + (written in target_positions) for given, written in links]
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
            end = start + len(remaining[0])
            if list(words[start:end]) == remaining[0]:
                yield from ((*range(start, end), *rest) for rest in place(remaining[1:], end + 1))

    return place(runs, 0)
