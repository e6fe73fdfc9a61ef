"""Holds back the phrases with which a system pads its lines, under a metric that rewards length.

A filler is a pair of words that is in many lines of the output and in few of the references. It is written only where
the list agrees on it, since then the source is likely to ask for it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tuning.native._ngrams import PatternKind, find_patterns
from tuning.nbest import NbestList, rows_with_totals

_LEAST_SHARE_OF_LINES, _FEWEST_LINES = 0.2, 20
_TIMES_THE_REFERENCES = 4
# Another filler may take the place of one that is held back.
_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class Fillers:
    """The uint64 keys of pairs, and for each the share of a list's entries up to which it is held back."""

    keys: np.ndarray
    shares: np.ndarray

    def held_back(self, nbest: NbestList, scores: np.ndarray) -> np.ndarray:
        """`scores`, with minus infinity for the entries that have more fillers than one of the decoder's.

        A further source sets no standard: its entries would often be the only ones left, however poor.
        """
        holds = _holding(nbest.hypotheses, self.keys)
        counts = holds[:, holds.mean(axis=0) <= self.shares].sum(axis=1)
        return np.where(counts <= counts[rows_with_totals(nbest)].min(), scores, -np.inf)


def find_fillers(
    lists: Sequence[NbestList], references: Sequence[Sequence[str]], choose: Callable[[Fillers | None], Sequence[int]]
) -> Fillers | None:
    """`choose` gives each list's chosen entry. A filler is left in as many lines as the references have it in."""
    wanted = _lines_by_pair(references)
    often = max(_LEAST_SHARE_OF_LINES * len(lists), _FEWEST_LINES)
    shares: dict[int, float] = {}
    fillers = None
    for _ in range(_ROUNDS):
        choices = choose(fillers)
        written = _lines_by_pair([nbest.hypotheses[choice]] for nbest, choice in zip(lists, choices, strict=True))
        overused = [key for key, lines in written.items() if lines >= max(often, _TIMES_THE_REFERENCES * wanted[key])]
        found = np.array([key for key in overused if key not in shares], np.uint64)
        if not len(found):
            break
        by_list = np.array([_holding(nbest.hypotheses, found).mean(axis=0) for nbest in lists])
        for key, list_shares in zip(found.tolist(), by_list.T, strict=True):
            shares[key] = float(np.sort(list_shares)[::-1][wanted[key]])
        fillers = Fillers(np.array(list(shares), np.uint64), np.array(list(shares.values())))
    return fillers


def _lines_by_pair(lines: Iterable[Sequence[str]]) -> Counter[int]:
    """A line counts if any of its texts has the pair."""
    counts = Counter[int]()
    for texts in lines:
        keys, _, _ = find_patterns(texts, PatternKind.PAIRS)
        counts.update(keys.tolist())
    return counts


def _holding(hypotheses: Sequence[str], wanted: np.ndarray) -> np.ndarray:
    """bool[hypotheses, wanted]."""
    keys, rows, columns = find_patterns(hypotheses, PatternKind.PAIRS)
    holds = np.zeros((len(hypotheses), len(wanted)), bool)
    cells, pairs = np.nonzero(keys[columns, None] == wanted)
    holds[rows[cells], pairs] = True
    return holds
