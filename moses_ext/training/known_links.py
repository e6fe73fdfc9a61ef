"""Word links that the text itself gives away, which the aligner cannot see."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import product

import numpy as np

from moses_ext.alignment.links import Alignment
from moses_ext.index.lookup import MAX_PHRASE_LENGTH
from moses_ext.text.learned.conservation import has_numerals
from moses_ext.text.learned.corpus import Pair
from moses_ext.text.learned.lines import Line
from moses_ext.text.learned.slots import Links, is_small
from moses_ext.training.preparation import RawCorpus


def with_known_links(alignment: Alignment, text: RawCorpus) -> Alignment:
    """Each number and literal is linked to its own copy, and what tags enclose only to what they enclose there."""
    changed = {}
    is_unlinked = (np.diff(alignment.starts) == 0).tolist()
    for row, (pair, slot_links) in enumerate(zip(text.scanned, text.slot_links, strict=True)):
        if not (pair.source.kinds or pair.target.kinds or pair.source.spans or is_unlinked[row]):
            continue
        links = [(source, target) for source, target in alignment[row].tolist()]
        for sources, targets in _stretches(pair):
            links = _within(links, sources, targets)
        changed[row] = slot_links + _other_links(links, pair, slot_links)
    return alignment.with_rows(changed)


def _other_links(links: Links, pair: Pair, slot_links: Links) -> Links:
    """Without those between two slots, and those of a number or literal that the other side lacks.

    No table keeps a pair with such a stray, so a link to it would cost its word every translation.
    """
    sources, targets = {source for source, _ in slot_links}, {target for _, target in slot_links}
    source_strays, target_strays = _strays(pair.source, sources), _strays(pair.target, targets)
    kept = []
    for source, target in links:
        is_between_slots = source in sources and target in targets
        is_stray = source in source_strays or (target in target_strays and not has_numerals(pair.source.words[source]))
        if not (is_between_slots or is_stray):
            kept.append((source, target))
    return kept


def _strays(line: Line, matched: set[int]) -> set[int]:
    """A small number is none, since the other side may spell it out."""
    return {position for position in line.kinds if position not in matched and not is_small(line.tokens[position])}


def _stretches(pair: Pair) -> Iterator[tuple[range, range]]:
    """Words that translate each other: those in equal tags, paired in order, and last the whole pair."""
    waiting: dict[str, deque[range]] = defaultdict(deque)
    for span in pair.target.spans:
        waiting[span.opening].append(range(span.start, span.end))
    for span in pair.source.spans:
        if waiting[span.opening]:
            yield range(span.start, span.end), waiting[span.opening].popleft()
    yield range(len(pair.source.words)), range(len(pair.target.words))


def _within(links: Links, sources: range, targets: range) -> Links:
    """Without the links that leave the two stretches. If they then have none, they become one phrase pair."""
    kept = [(source, target) for source, target in links if (source in sources) == (target in targets)]
    if any(source in sources for source, _ in kept) or max(len(sources), len(targets)) > MAX_PHRASE_LENGTH:
        return kept
    return kept + list(product(sources, targets))
