"""Which source phrases an explanation shows: those behind the translations with and without context."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from moses_ext.explanation.evidence import Evidence, Phrase, Scores, Words, likeliest_first, placements, scores_beside
from moses_ext.translation.choice import Selection
from moses_ext.unknown.proposing import Guess


class _Use(NamedTuple):
    """A pair or rule of a derivation. An unknown word has neither a target nor rivals."""

    source: Words
    span: tuple[int, int]
    target: Words | None
    rivals: Scores


def phrases_used(evidence: Evidence, with_context: Selection, without_context: Selection | None) -> list[Phrase]:
    """The source sides of either derivation, in the sentence's order, a longer one before those inside it."""
    uses = list(_uses(with_context))
    uses_without = list(_uses(without_context)) if without_context else []
    order: dict[Words, tuple[int, int]] = {}
    rivals: dict[Words, Scores] = defaultdict(dict)
    for use in (*uses, *uses_without):
        start, end = use.span
        order.setdefault(use.source, (start, -end))
        # A user's table is pruned by weights and context, so the two runs may see different rivals.
        rivals[use.source] = {**use.rivals, **rivals[use.source]}
    return [
        evidence.phrase(source, rivals[source], _targets(uses, source), _targets(uses_without, source))
        for source in sorted(order, key=order.__getitem__)
    ]


def single_words(evidence: Evidence, with_context: Selection, without_context: Selection | None) -> list[Phrase]:
    """Without a derivation: each word that the index has, with the likeliest target that occurs in a translation."""
    phrases = []
    for word in dict.fromkeys(with_context.candidates.table.tokens):
        if scores := likeliest_first(evidence.indexed((word,))):
            used, used_without = _first_occurring(scores, with_context), _first_occurring(scores, without_context)
            phrases.append(evidence.phrase((word,), scores, used, used_without))
    return phrases


def _uses(selection: Selection) -> Iterator[_Use]:
    table = selection.candidates.table
    tokens = table.tokens
    # What the user translates is no unknown word.
    covered = {(given.start, given.end) for given in table.constraints.given if not isinstance(given, Guess)}
    for step in selection.candidates.derivation(selection.best) or []:
        span = step.source_start, step.source_end
        if step.pairs is not None:
            source, target, *_ = step.pairs.pair(step.row)
            yield _Use(tuple(source), span, tuple(target), scores_beside(step.pairs, step.row))
        elif step.source_end - step.source_start == 1 and span not in covered:  # any other is a glue rule
            yield _Use((tokens[step.source_start],), span, None, {})
        covered.add(span)


def _targets(uses: list[_Use], source: Words) -> set[Words]:
    return {use.target for use in uses if use.source == source and use.target is not None}


def _first_occurring(scores: Scores, selection: Selection | None) -> list[Words]:
    if selection is None:
        return []
    words = selection.candidates.nbest.hypotheses[selection.best].split(" ")
    return [target for target in scores if any(placements(target, words))][:1]
