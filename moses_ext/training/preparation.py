"""From the user's files to a tokenised, cleaned and aligned corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.errors import InputError
from moses_ext.text.cleaning import clean
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.limits import MAX_TRAINING_TOKENS
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.util.progress import log, step

Sentences = Sequence[Sequence[str]]
_LARGEST_TEST_SHARE = 0.05


@dataclass(frozen=True)
class PreparedCorpus:
    source: Sentences
    target: Sentences
    cased_target: Sentences
    alignment: Alignment | None
    """None if the corpus has yet to be aligned."""
    test_pairs: Sequence[tuple[str, str]]


def prepare(
    files: CorpusFiles,
    languages: tuple[str, str],
    tokenisers: tuple[Tokeniser, Tokeniser],
    *,
    threads: int | None,
    test_size: int = 0,
    seed: int = 1,
    max_tokens: int = MAX_TRAINING_TOKENS,
) -> PreparedCorpus:
    """Read, tokenise and clean the pairs, and take `test_size` of them out. A user's alignment follows the rest."""
    source_lines, target_lines = files.read(*languages)
    with step("Tokenising"):
        source = [line.tokens for line in tokenisers[0].tokenise_all(source_lines, threads)]
        tokenised_target = tokenisers[1].tokenise_all(target_lines, threads)
    target = [line.tokens for line in tokenised_target]
    keep = clean(source, target, files.place_of, max_tokens)
    if not keep.any():
        raise InputError(f"There is no usable sentence pair in {files}. Each side needs 1 to {max_tokens} words.")
    test_rows = _draw_test_rows(source, keep, test_size, seed)
    keep[test_rows] = False
    alignment = files.read_links(list(map(len, source)), list(map(len, target)), keep)
    return PreparedCorpus(
        list(compress(source, keep)),
        list(compress(target, keep)),
        [line.cased for line in compress(tokenised_target, keep)],
        alignment,
        [(source_lines[row], target_lines[row]) for row in test_rows],
    )


def _draw_test_rows(source: Sentences, keep: NDArray[np.bool_], size: int, seed: int) -> list[int]:
    """Pairs whose source occurs once, so that nothing of the test set stays in training."""
    if not size:
        return []
    counts = Counter(map(tuple, source))
    unique = [row for row in np.flatnonzero(keep).tolist() if counts[tuple(source[row])] == 1]
    possible = min(size, len(unique), int(_LARGEST_TEST_SHARE * keep.sum()))
    if possible < size:
        log.warning("The corpus can spare %d of the %d pairs asked for as an internal test set.", possible, size)
    return sorted(np.random.default_rng(seed).permutation(unique)[:possible].tolist())
