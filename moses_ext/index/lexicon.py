"""Word translation probabilities from an aligned corpus, as Moses's lex.f2e and lex.e2f hold them."""

import numpy as np

from moses_ext.alignment.counting import link_counts
from moses_ext.alignment.links import Alignment
from moses_ext.text.numbered import NumberedText
from moses_ext.util.arrays import Arrays

_MOSES_DECIMALS = 7


def lexicon_arrays(source: NumberedText, target: NumberedText, alignment: Alignment) -> Arrays:
    """Each link counts once, and so does each unaligned word with NULL, which is word 0."""
    sources, targets, counts = link_counts(source, target, alignment, unlinked=True)
    arrays: Arrays = {
        "lexicon_starts": np.searchsorted(sources, np.arange(len(source.words) + 1)),
        "lexicon_targets": targets.astype(np.int32),
    }
    for name, given in (("target_given_source", sources), ("source_given_target", targets)):
        arrays[name] = np.round(counts / np.bincount(given, counts)[given], _MOSES_DECIMALS).astype(np.float32)
    return arrays


def sources_of(arrays: Arrays, target: int, least_share: float) -> list[int]:
    """Without NULL."""
    places = np.flatnonzero(arrays["lexicon_targets"] == target)
    places = places[arrays["source_given_target"][places] >= least_share]
    sources = arrays["lexicon_starts"].searchsorted(places, side="right") - 1
    return sources[sources > 0].tolist()
