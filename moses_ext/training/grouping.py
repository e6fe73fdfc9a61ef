"""Sorts the lines of one corpus into groups that are written alike: a spelling, a dialect or a kind of text each.

The groups are the components of a mixture of multinomials over letter trigrams, fitted by EM. The development text
has no part in this, so the trust that is later tuned on it does not flatter them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moses_ext.text.numbered import NumberedText
from moses_ext.training.subcorpora import Subcorpora
from moses_ext.util.progress import log, step

_GROUPS, _ROUNDS = 4, 30
_FEWEST_LINES, _SMALLEST_SHARE = 1000, 0.03
_SMOOTHING = 0.1
_LETTERS = 3  # of an n-gram; each letter thus speaks three times, and the evidence is divided by that
_SHOWN_CHARACTERS = 60


def found_groups(lines: Sequence[str], seed: int) -> Subcorpora:
    """The largest group comes first. A small corpus stays whole."""
    if len(lines) < _FEWEST_LINES or not any(map(str.strip, lines)):
        return Subcorpora.single(len(lines))
    with step("Sorting the corpus into groups"):
        scores = _fitted_scores(*_counts(lines), seed)
    sizes = np.bincount(scores.argmax(axis=1), minlength=_GROUPS)
    kept = [group for group in np.argsort(-sizes, kind="stable") if sizes[group] >= _SMALLEST_SHARE * len(lines)]
    if len(kept) == 1:
        return Subcorpora.single(len(lines))
    labels = scores[:, kept].argmax(axis=1).astype(np.uint8)
    groups = Subcorpora([f"group {number}" for number in range(1, len(kept) + 1)], labels)
    for name in groups.names:
        rows = np.flatnonzero(groups.rows_of(name))
        example = lines[rows[len(rows) // 2]].strip()[:_SHOWN_CHARACTERS]
        log.info("Found %s, of %s pairs such as: %s", name, f"{len(rows):,}", example)
    return groups


def _counts(lines: Sequence[str]) -> tuple[Any, Any]:
    """Sparse lines x words, and words x trigrams. Their product would be many times larger."""
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import CountVectorizer

    text = NumberedText.of(line.lower().split() for line in lines)
    words = csr_matrix((np.ones(len(text.tokens)), text.tokens, text.starts), (len(text), len(text.words)))
    counter = CountVectorizer(analyzer="char_wb", ngram_range=(_LETTERS, _LETTERS), dtype=np.float64)
    return words, counter.fit_transform(text.words)


def _fitted_scores(words: Any, trigrams: Any, seed: int) -> NDArray[np.float64]:
    """[lines, groups]: the log probability of the group, but for a constant of each line."""
    from scipy.special import softmax

    memberships = np.random.default_rng(seed).dirichlet(np.ones(_GROUPS), words.shape[0])
    for _ in range(_ROUNDS):
        counts = trigrams.T @ (words.T @ memberships) + _SMOOTHING
        evidence = words @ (trigrams @ np.log(counts / counts.sum(axis=0)))
        scores: NDArray[np.float64] = evidence / _LETTERS + np.log(memberships.sum(axis=0) + _SMOOTHING)
        memberships = softmax(scores, axis=1)
    return scores
