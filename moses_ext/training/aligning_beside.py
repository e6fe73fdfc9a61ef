"""Word links for pairs that are added to a model."""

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
    random = np.random.default_rng(seed)
    samples = [
        _rows_with_words_of(new_source, index.source, random),
        _rows_with_words_of(new_target, index.target, random),
        random.permutation(len(index))[:_FEWEST_OLD_PAIRS],
    ]
    old_rows = np.unique(np.concatenate(samples)).tolist()
    source = [*new_source, *(index.source[row] for row in old_rows)]
    target = [*new_target, *(index.target[row] for row in old_rows)]
    return aligned(draft, source, target, "eflomal", seed, threads, prefix).select(np.arange(len(new_source)))


def _rows_with_words_of(sentences: Sentences, text: NumberedText, random: np.random.Generator) -> NDArray[np.intp]:
    """For each word of `sentences`, the rows of a sample of its occurrences in `text`."""
    words = {word for sentence in sentences for word in sentence}
    is_wanted = np.array([word in words for word in text.words])
    shuffled = random.permutation(np.flatnonzero(is_wanted[text.tokens]))
    positions = shuffled[np.argsort(text.tokens[shuffled], kind="stable")]
    first_of_its_word = np.searchsorted(text.tokens[positions], text.tokens[positions])
    rank_in_word = np.arange(len(positions)) - first_of_its_word
    return np.searchsorted(text.starts, positions[rank_in_word < _OLD_PAIRS_PER_WORD], "right") - 1
