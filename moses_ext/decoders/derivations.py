"""How a translation was put together from pairs or rules, and which of its words translate which."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from moses_ext.native import _core

Links = list[tuple[int, int]]
"""(position in the source, position in the output) for each pair of linked words."""


class Step(NamedTuple):
    """A pair or rule of a derivation, with the half-open spans that it covers. Sentence markers take no position."""

    source_start: int
    source_end: int
    target_start: int
    target_end: int
    pairs: _core.Candidates | None
    """None for an unknown word, a given translation or a glue rule."""
    row: int


def word_links(steps: Sequence[Step]) -> Links:
    """The links of a derivation's pairs, step by step.

    An unknown word is linked to its copy, and a dropped one to nothing. A given translation is linked to all of its
    span. A table without links gives none.
    """
    links: Links = []
    finished: list[Step] = []  # steps that do not yet fill another's gap
    for step in steps:
        if step.source_start == step.source_end:
            continue  # the chart's start marker, which would pass for a gap of the first rule
        fillers = []
        while finished and _lies_within(finished[-1], step):
            fillers.append(finished.pop())
        finished.append(step)

        if step.pairs is not None:
            links += _pair_links(step, step.pairs.pair(step.row)[4], fillers)
        elif not fillers:
            links += product(range(step.source_start, step.source_end), range(step.target_start, step.target_end))
    return links


def _lies_within(inner: Step, outer: Step) -> bool:
    return outer.source_start <= inner.source_start and inner.source_end <= outer.source_end


def _pair_links(step: Step, symbol_links: Links, fillers: list[Step]) -> Links:
    """A table links symbols, where a gap counts as one however many words fill it."""
    source_gaps = [(filler.source_start, filler.source_end) for filler in fillers]
    target_gaps = [(filler.target_start, filler.target_end) for filler in fillers]
    sources = _symbol_positions(step.source_start, step.source_end, source_gaps)
    targets = _symbol_positions(step.target_start, step.target_end, target_gaps)
    links = []
    for source_symbol, target_symbol in symbol_links:
        source, target = sources[source_symbol], targets[target_symbol]
        if source is not None and target is not None:
            links.append((source, target))
    return links


def _symbol_positions(start: int, end: int, gaps: Sequence[tuple[int, int]]) -> list[int | None]:
    """The position in the sentence of each symbol of a rule's side; None for a gap."""
    positions: list[int | None] = []
    for gap_start, gap_end in sorted(gaps):
        positions += range(start, gap_start)
        positions.append(None)
        start = gap_end
    positions += range(start, end)
    return positions
