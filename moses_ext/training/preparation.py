"""From the user's files to a tokenised and cleaned corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.errors import InputError
from moses_ext.text.cleaning import clean
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.languages import normalise_language
from moses_ext.text.learned.corpus import Pair
from moses_ext.text.learned.reading_rules import ReadingRules
from moses_ext.text.learned.slots import Links, SlotRules
from moses_ext.text.limits import MAX_TRAINING_TOKENS
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.given_links import read_links_of_raw_text
from moses_ext.util.progress import log, step

Sentences = Sequence[Sequence[str]]
_LARGEST_TEST_SHARE = 0.05


@dataclass(frozen=True)
class PreparedCorpus:
    source: Sentences
    target: Sentences
    alignment: Alignment | None
    """None if the corpus has yet to be aligned."""
    test_pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class FixedCorpus(PreparedCorpus):
    cased_target: Sentences


@dataclass(frozen=True)
class RawCorpus(PreparedCorpus):
    rules: ReadingRules
    written: tuple[Sequence[str], Sequence[str]]
    scanned: Sequence[Pair]
    slot_links: Sequence[Links]
    """For each pair, between the numbers and literals that both sides have."""


def prepare_fixed(
    files: CorpusFiles,
    languages: tuple[str, str],
    tokenisers: tuple[Tokeniser, Tokeniser],
    *,
    threads: int | None,
    test_size: int = 0,
    seed: int = 1,
    max_tokens: int = MAX_TRAINING_TOKENS,
) -> FixedCorpus:
    """Read, tokenise and clean the pairs, and take `test_size` of them out. A user's alignment follows the rest."""
    source_lines, target_lines = files.read(*languages)
    with step("Tokenising"):
        source = [line.tokens for line in tokenisers[0].tokenise_all(source_lines, threads)]
        tokenised_target = tokenisers[1].tokenise_all(target_lines, threads)
    target = [line.tokens for line in tokenised_target]
    keep, test_rows = _choose_rows(files, source, target, test_size, seed, max_tokens)
    return FixedCorpus(
        list(compress(source, keep)),
        list(compress(target, keep)),
        files.read_links(list(map(len, source)), list(map(len, target)), keep),
        [(source_lines[row], target_lines[row]) for row in test_rows],
        [line.cased for line in compress(tokenised_target, keep)],
    )


def prepare_raw(
    files: CorpusFiles,
    languages: tuple[str, str],
    model_rules: ReadingRules | None = None,
    *,
    threads: int | None,
    test_size: int = 0,
    seed: int = 1,
) -> RawCorpus:
    """As `prepare_fixed`, by the rules that the text itself shows, or else by those of the model that it joins."""
    source_lines, target_lines = files.read(*languages)
    with step("Tokenising"):
        bare_languages = normalise_language(languages[0]), normalise_language(languages[1])
        rules = model_rules or ReadingRules.learn(source_lines, target_lines, bare_languages)
        pairs = rules.scanners.scan_all(source_lines, target_lines, threads)
    tokens = [pair.source.tokens for pair in pairs], [pair.target.tokens for pair in pairs]
    keep, test_rows = _choose_rows(files, *tokens, test_size, seed, MAX_TRAINING_TOKENS)
    alignment = read_links_of_raw_text(files, languages, (source_lines, target_lines), tokens, keep, threads)
    kept = list(compress(pairs, keep))
    if model_rules is None:
        rules = replace(rules, slots=SlotRules.learn((pair.source, pair.target) for pair in kept))
    source, target, slot_links = zip(*(rules.slots.pair_tokens(pair.source, pair.target) for pair in kept), strict=True)
    test_pairs = [(source_lines[row], target_lines[row]) for row in test_rows]
    written = list(compress(source_lines, keep)), list(compress(target_lines, keep))
    return RawCorpus(source, target, alignment, test_pairs, rules, written, kept, slot_links)


def _choose_rows(
    files: CorpusFiles, source: Sentences, target: Sentences, test_size: int, seed: int, max_tokens: int
) -> tuple[NDArray[np.bool_], list[int]]:
    """Which pairs are trained on, and the rows of the internal test set."""
    keep = clean(source, target, files.place_of, max_tokens)
    if not keep.any():
        raise InputError(f"There is no usable sentence pair in {files}. Each side needs 1 to {max_tokens} words.")
    test_rows = _draw_test_rows(source, keep, test_size, seed)
    keep[test_rows] = False
    return keep, test_rows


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
