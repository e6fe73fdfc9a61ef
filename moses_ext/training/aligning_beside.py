"""Word links for pairs that are added to a model, or changed in it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.index.lookup import CorpusIndex
from moses_ext.model.draft import Draft
from moses_ext.text.numbered import NumberedText
from moses_ext.training.parts import Sentences, aligned

_OLD_PAIRS_PER_WORD, _FEWEST_OLD_PAIRS = 20, 2000


def aligned_beside(
    draft: Draft,
    index: CorpusIndex,
    new_source: Sentences,
    new_target: Sentences,
    seed: int,
    threads: int | None,
    prefix: str = "",
) -> Alignment:
    """A few pairs cannot be aligned alone, so old pairs that have their words join them, and some others."""
    old_rows = _companions(new_source, new_target, index.source, index.target, seed).tolist()
    source = [*new_source, *(index.source[row] for row in old_rows)]
    target = [*new_target, *(index.target[row] for row in old_rows)]
    return aligned(draft, source, target, "eflomal", seed, threads, prefix).select(np.arange(len(new_source)))


def realigned(
    draft: Draft, source: NumberedText, target: NumberedText, rows: Sequence[int], seed: int, threads: int | None
) -> Alignment:
    """Links for some `rows` of a corpus, which are in order."""
    companions = _companions([source[row] for row in rows], [target[row] for row in rows], source, target, seed)
    together = np.union1d(rows, companions)
    sources, targets = ([side[row] for row in together.tolist()] for side in (source, target))
    return aligned(draft, sources, targets, "eflomal", seed, threads).select(np.searchsorted(together, rows))


def _companions(
    new_source: Sentences, new_target: Sentences, source: NumberedText, target: NumberedText, seed: int
) -> NDArray[np.intp]:
    random = np.random.default_rng(seed)
    samples = [
        _rows_with_words_of(new_source, source, random),
        _rows_with_words_of(new_target, target, random),
        random.permutation(len(source))[:_FEWEST_OLD_PAIRS],
    ]
    return np.unique(np.concatenate(samples))


def _rows_with_words_of(sentences: Sentences, text: NumberedText, random: np.random.Generator) -> NDArray[np.intp]:
    """For each word of `sentences`, the rows of a sample of its occurrences in `text`."""
    words = {word for sentence in sentences for word in sentence}
    is_wanted = np.array([word in words for word in text.words])
    shuffled = random.permutation(np.flatnonzero(is_wanted[text.tokens]))
    positions = shuffled[np.argsort(text.tokens[shuffled], kind="stable")]
    first_of_its_word = np.searchsorted(text.tokens[positions], text.tokens[positions])
    rank_in_word = np.arange(len(positions)) - first_of_its_word
    return np.searchsorted(text.starts, positions[rank_in_word < _OLD_PAIRS_PER_WORD], "right") - 1
