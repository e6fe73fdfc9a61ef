"""How often the words of an aligned corpus are linked to each other."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from moses_ext.alignment.links import Alignment
from moses_ext.text.numbered import NumberedText
from moses_ext.util.ragged import Integers, counted, row_blocks, view_rows


class LinkCounts(NamedTuple):
    """Sorted by source word and then by target word."""

    sources: Integers
    targets: Integers
    counts: Integers


def link_counts(source: NumberedText, target: NumberedText, alignment: Alignment, unlinked: bool = False) -> LinkCounts:
    """With `unlinked`, a word without a link counts as linked to word 0."""
    width = len(target.words)

    def keys() -> Iterator[Integers]:
        for rows in row_blocks(len(alignment)):
            block, linked = alignment.block(rows), []
            for column, (side, factor) in enumerate(((source, width), (target, 1))):
                tokens, starts = view_rows(side.tokens, side.starts, rows)
                words, places = tokens.astype(np.int64) * factor, block.places(column, starts)
                linked.append(words[places])
                if unlinked:
                    words[places] = 0
                    yield words[words != 0]
            yield linked[0] + linked[1]

    distinct, counts = counted(keys())
    return LinkCounts(*np.divmod(distinct, width), counts)
