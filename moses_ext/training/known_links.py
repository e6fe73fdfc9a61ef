"""Word links that the text itself gives away, which the aligner cannot see."""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.index.lookup import MAX_PHRASE_LENGTH
from moses_ext.text.learned.conservation import has_numerals
from moses_ext.text.learned.corpus import ScannedPairs
from moses_ext.text.learned.lines import Line
from moses_ext.text.learned.matching import Links
from moses_ext.text.learned.scanned import ScannedText
from moses_ext.text.learned.slots import is_small
from moses_ext.training.preparation import RawCorpus
from moses_ext.util.ragged import Integers, row_blocks, rows_of_values


def with_known_links(alignment: Alignment, text: RawCorpus) -> Alignment:
    """Each number and literal is linked to its own copy, and what tags enclose only to what they enclose there."""
    pairs, changed = text.scanned, {}
    for row in {*pairs.source.spans, *np.flatnonzero(np.diff(alignment.starts) == 0).tolist()}:
        links = [(source, target) for source, target in alignment[row].tolist()]
        for sources, targets in _stretches(pairs.source[row], pairs.target[row]):
            links = _within(links, sources, targets)
        changed[row] = links
    return Alignment.joined(list(_with_matches(alignment.with_rows(changed), pairs)))


def _with_matches(alignment: Alignment, pairs: ScannedPairs) -> Iterator[Alignment]:
    """In blocks. Other links between two matched slots go, and so do those of a slot that the other side lacks.

    No table keeps a pair with such a stray, so a link to it would cost its word every translation.
    """
    source, target = pairs.source, pairs.target
    (source_matched, source_stray), (target_matched, target_stray) = map(
        _slots, (source, target), pairs.matched_places()
    )
    is_numeral = source.by_form(lambda form: has_numerals(form.word))
    matches = Alignment(pairs.matches.astype(np.uint8), pairs.match_starts)
    for rows in row_blocks(len(alignment)):
        block, matched = alignment.block(rows), matches.block(rows)
        given = alignment.places_in_block(0, source.starts, rows)
        written = alignment.places_in_block(1, target.starts, rows)
        is_stray = source_stray[given] | (target_stray[written] & ~is_numeral[source.numbers[given]])
        is_kept = ~(source_matched[given] & target_matched[written]) & ~is_stray
        link_rows = np.append(rows_of_values(block.starts)[is_kept], rows_of_values(matched.starts))
        yield Alignment.of_rows(link_rows, np.concatenate([block.links[is_kept], matched.links]), len(block))


def _slots(text: ScannedText, matched_places: Integers) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each place, whether it is matched, and whether it is a stray. A small number may be spelled out."""
    is_matched = np.zeros(len(text.numbers), bool)
    is_matched[matched_places] = True
    needs_match = text.by_form(lambda form: form.kind and not is_small(form.token))
    return is_matched, needs_match[text.numbers] & ~is_matched


def _stretches(source: Line, target: Line) -> Iterator[tuple[range, range]]:
    """Words that translate each other: those in equal tags, paired in order, and last the whole pair."""
    waiting: dict[str, deque[range]] = defaultdict(deque)
    for span in target.spans:
        waiting[span.opening].append(range(span.start, span.end))
    for span in source.spans:
        if waiting[span.opening]:
            yield range(span.start, span.end), waiting[span.opening].popleft()
    yield range(len(source.words)), range(len(target.words))


def _within(links: Links, sources: range, targets: range) -> Links:
    """Without the links that leave the two stretches. If they then have none, they become one phrase pair."""
    kept = [(source, target) for source, target in links if (source in sources) == (target in targets)]
    if any(source in sources for source, _ in kept) or max(len(sources), len(targets)) > MAX_PHRASE_LENGTH:
        return kept
    return kept + list(product(sources, targets))
