"""Keeps the translation of what stands in brackets, quotes or tags together, and other words out of it."""

from bisect import bisect_left
from operator import attrgetter

from moses_ext.text.constraints import Constraints
from moses_ext.text.learned.lines import Line
from moses_ext.text.learned.pairing import pair_up


def zones_of(line: Line, sentence: range) -> Constraints:
    """Positions count from the sentence's start. Walls keep the two marks at the ends of their zone."""
    pairs = pair_up(line.words[sentence.start : sentence.stop]).pairs
    marked = [(opening, closing + 1) for opening, closing in pairs]
    walls = {place for opening, closing in pairs for place in (opening + 1, closing)}
    first, last = (bisect_left(line.spans, end, key=attrgetter("start")) for end in (sentence.start, sentence.stop))
    tagged = [
        (span.start - sentence.start, span.end - sentence.start)
        for span in line.spans[first:last]
        if span.start < span.end - 1 < sentence.stop
    ]
    nested = [zone for zone in tagged if not any(_crosses(zone, other) for other in marked)]
    return Constraints(walls=tuple(sorted(walls)), zones=tuple(sorted({*marked, *nested})), marked=tuple(marked))


def _crosses(first: tuple[int, int], second: tuple[int, int]) -> bool:
    (start, end), (other_start, other_end) = sorted([first, second])
    return start < other_start < end < other_end
