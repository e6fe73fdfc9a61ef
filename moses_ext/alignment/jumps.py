"""How far a corpus's translations jump about in their sources, and the distortion limit that allows for it."""

from itertools import pairwise

import numpy as np

from moses_ext.alignment.links import Alignment

USUAL_LIMIT = 6
# Beyond this, the search's errors cost more than the freedom brings.
_WIDEST_LIMIT = 12
# The longest jumps are mostly the aligner's errors.
_ALLOWED_SHARE = 0.92
_SAMPLED_PAIRS = 5000


def distortion_limit_for(alignment: Alignment) -> int:
    """Moses's usual limit, or a wider one for languages as far apart in word order as Japanese and English."""
    rows = range(0, len(alignment), len(alignment) // _SAMPLED_PAIRS + 1)
    jumps = [jump for row in rows for jump in _jumps(alignment[row].tolist())]
    if not jumps:
        return USUAL_LIMIT
    return int(np.clip(np.quantile(jumps, _ALLOWED_SHARE, method="higher"), USUAL_LIMIT, _WIDEST_LIMIT))


def _jumps(links: list[list[int]]) -> list[int]:
    """From each linked target word to the next, as a decoder counts distortion."""
    first_source: dict[int, int] = {}
    for source, target in links:
        first_source.setdefault(target, source)
    sources = [first_source[target] for target in sorted(first_source)]
    return [abs(following - source - 1) for source, following in pairwise(sources)]
