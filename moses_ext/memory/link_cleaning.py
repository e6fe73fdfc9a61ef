"""One pair's word links, corrected by what the whole corpus says of its words. A repair goes wrong at any bad link."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from moses_ext.index.lookup import CorpusIndex
from moses_ext.memory.pairs import AlignedPair
from moses_ext.text.escaping import is_mark

# A link goes if each of its words has one that is so many times as strong.
_OUTWEIGHED = 4
_SURE = 0.15


def with_cleaned_links(pair: AlignedPair, index: CorpusIndex) -> AlignedPair:
    source, target, links = pair
    strengths = index.link_strengths(source, target)
    kept = {(given, written) for given, written in links if is_mark(source[given]) == is_mark(target[written])}
    kept |= _sure_links(pair, strengths)
    of_source, of_target = np.zeros(len(source)), np.zeros(len(target))
    for given, written in kept:
        of_source[given] = max(of_source[given], strengths[given, written])
        of_target[written] = max(of_target[written], strengths[given, written])
    sound = [
        (given, written)
        for given, written in sorted(kept)
        if _OUTWEIGHED * strengths[given, written] >= min(of_source[given], of_target[written])
    ]
    return pair._replace(links=sound)


def _sure_links(pair: AlignedPair, strengths: NDArray[np.float32]) -> set[tuple[int, int]]:
    """Between words that each side has once, and that are each other's likeliest translation there."""
    sources, targets = Counter(pair.source), Counter(pair.target)
    best_sources = strengths.argmax(axis=0).tolist()
    return {
        (given, written)
        for given, written in enumerate(strengths.argmax(axis=1).tolist())
        if best_sources[written] == given and strengths[given, written] >= _SURE
        if sources[pair.source[given]] == targets[pair.target[written]] == 1
    }
