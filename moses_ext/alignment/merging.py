"""grow-diag-final-and (Koehn et al. 2003): one set of links from the alignments of the two directions.

In both functions each word has chosen a position on the other side, counted from 1, or 0 for none. They give rows
of (source, target) position in order.
"""

import numpy as np
from numpy.typing import NDArray

Link = tuple[int, int]


def merged_by_thot(target_choices: list[int], source_choices: list[int]) -> NDArray[np.intp]:
    from thot.common import WordAlignmentMatrix

    forward = WordAlignmentMatrix(len(source_choices), len(target_choices))
    backward = WordAlignmentMatrix(len(target_choices), len(source_choices))
    forward.put_list(target_choices)
    backward.put_list(source_choices)
    backward.transpose()
    forward.grow_diag_final_and(backward)
    return np.argwhere(forward.to_numpy())


def merged_in_python(target_choices: list[int], source_choices: list[int]) -> NDArray[np.intp]:
    """The same links, for platforms without thot."""
    forward = {(choice - 1, target) for target, choice in enumerate(target_choices) if choice}
    backward = {(source, choice - 1) for source, choice in enumerate(source_choices) if choice}
    links = forward & backward
    linked_sources = {source for source, _ in links}
    linked_targets = {target for _, target in links}

    def add(source: int, target: int) -> None:
        links.add((source, target))
        linked_sources.add(source)
        linked_targets.add(target)

    candidates = sorted(forward ^ backward)
    has_grown = True
    while has_grown:
        has_grown = False
        for source, target in candidates:
            has_free_word = source not in linked_sources or target not in linked_targets
            if has_free_word and not links.isdisjoint(_neighbours(source, target)):
                add(source, target)
                has_grown = True
    for source, target in [*sorted(forward), *sorted(backward)]:
        if source not in linked_sources and target not in linked_targets:
            add(source, target)
    return np.array(sorted(links), np.intp).reshape(-1, 2)


def _neighbours(source: int, target: int) -> list[Link]:
    return [(source + down, target + right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
