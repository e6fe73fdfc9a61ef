"""How far a system's words can be believed: a weight for each word, pair of words and run of four letters.

A pattern that a share p of a list's entries hold is in the reference with a probability that rises with p. Its weight
is how much more often than that the references had it. Lists in which it is in dispute count most, since only there
can it change the choice.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tuning.native._ngrams import PatternKind, find_patterns
from tuning.nbest import NbestList

RELIABILITY_NAMES = ("(reliable words)", "(reliable pairs)", "(reliable letters)")
_KINDS = (PatternKind.WORDS, PatternKind.PAIRS, PatternKind.LETTERS)
# A weight is shrunk as if so many more lists had disputed the pattern, and shown nothing.
_PRIOR_LISTS = 2.0
_BLOCKS = 10


@dataclass(frozen=True, eq=False)
class Reliability:
    """The patterns' sorted uint64 keys, and a float32 weight for each. Any other pattern weighs 0."""

    keys: np.ndarray
    weights: np.ndarray

    def values(self, hypotheses: Sequence[str]) -> np.ndarray:
        """[n, RELIABILITY_NAMES]: the summed weights of each hypothesis's distinct patterns."""
        sums = []
        for kind in _KINDS:
            keys, rows, columns = find_patterns(hypotheses, kind)
            sums.append(np.bincount(rows, self._weights_of(keys)[columns], len(hypotheses)))
        return np.column_stack(sums)

    def _weights_of(self, keys: np.ndarray) -> np.ndarray:
        if not len(self.keys):
            return np.zeros(len(keys))
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.weights[places], 0)


class Evidence:
    """What the references of the `training` sentences say of the patterns that their lists dispute."""

    def __init__(self, lists: Sequence[NbestList], references: Sequence[Sequence[str]], training: np.ndarray) -> None:
        self._training = training
        by_kind = [_surprises(lists, references, np.flatnonzero(training), kind) for kind in _KINDS]
        self._sentences, keys, self._disputes, self._surprises = map(np.concatenate, zip(*by_kind, strict=True))
        self._keys, self._patterns = np.unique(keys, return_inverse=True)

    def reliability(self, left_out: range = range(0)) -> Reliability:
        is_left_out = (self._sentences >= left_out.start) & (self._sentences < left_out.stop)
        disputes = np.where(is_left_out, 0, self._disputes)
        surprise = np.bincount(self._patterns, disputes * self._surprises, len(self._keys))
        seen = np.bincount(self._patterns, disputes, len(self._keys))
        return Reliability(self._keys, (surprise / (seen + _PRIOR_LISTS)).astype(np.float32))

    def blocks(self) -> Iterator[tuple[range, Reliability]]:
        """All sentences in order, with weights that their own references had no part in, as new text will meet them.

        A block is a run of neighbours, because the sentences of one document would vouch for each other's words.
        """
        count = len(self._training)
        edges = np.unique(np.linspace(0, count, _BLOCKS + 1).astype(int)).tolist()
        for block in map(range, edges, edges[1:]):
            yield block, self.reliability(block)


def _surprises(
    lists: Sequence[NbestList], references: Sequence[Sequence[str]], sentences: np.ndarray, kind: PatternKind
) -> tuple[np.ndarray, ...]:
    """For each pattern that a list disputes: the sentence, its key, the dispute from 0 to 1, and the surprise."""
    disputed = [_disputed(lists[sentence].hypotheses, references[sentence], kind) for sentence in sentences]
    keys, shares, confirmed = map(np.concatenate, zip(*disputed, strict=True))
    disputes = 2 * np.sqrt(shares * (1 - shares))
    predictors = np.column_stack([np.ones(len(shares)), shares])
    roots = np.sqrt(disputes)
    line = np.linalg.lstsq(predictors * roots[:, None], confirmed * roots)[0]
    owners = np.repeat(sentences, [len(list_keys) for list_keys, _, _ in disputed])
    return owners, keys, disputes, confirmed - predictors @ line


def _disputed(hypotheses: Sequence[str], references: Sequence[str], kind: PatternKind) -> tuple[np.ndarray, ...]:
    """The patterns that only some entries hold: their keys, those entries' share, and whether a reference has them."""
    keys, _, columns = find_patterns(hypotheses, kind)
    shares = np.bincount(columns, minlength=len(keys)) / len(hypotheses)
    keys, shares = keys[shares < 1], shares[shares < 1]
    reference_keys, _, _ = find_patterns(references, kind)
    return keys, shares, np.isin(keys, reference_keys, assume_unique=True)
