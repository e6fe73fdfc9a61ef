"""Which of the pairs that were read are trained on, which are held out, and which are dropped."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.alignment.mismatches import mismatched
from moses_ext.errors import InputError
from moses_ext.index.lookup import sentence_hashes
from moses_ext.text.cleaning import clean
from moses_ext.text.limits import MAX_TRAINING_TOKENS
from moses_ext.text.numbered import NumberedText
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.noise import textual_faults
from moses_ext.util.progress import log

Sentences = Sequence[Sequence[str]]
Mask = NDArray[np.bool_]

_LARGEST_TEST_SHARE, _LARGEST_DEV_SHARE = 0.05, 0.25
_MISALIGNED = "sides that do not translate each other"


class NoUsablePair(InputError):
    """Nothing that was read is fit to train on."""


@dataclass(frozen=True)
class Selection:
    """Each corpus is searched for noise by itself, since another may rightly have another script or spelling.

    Pairs that come with a word alignment are taken as cleaned.
    """

    test_size: int = 0
    dev_size: int = 0
    keep_noise: bool = False
    seed: int = 1
    max_tokens: int = MAX_TRAINING_TOKENS

    def choose_rows(
        self, files: CorpusFiles, source: Sentences, target: Sentences
    ) -> tuple[Mask, list[int], list[int]]:
        """Which pairs are trained on, the rows of the internal test set, and those of the development set."""
        keep = clean(source, target, files.place_of, self.max_tokens)
        if not (self.keep_noise or files.alignments):
            faults: dict[int, str] = {}
            for rows in files.rows:
                found = textual_faults(source[rows], target[rows])
                faults |= {rows.start + row: fault for row, fault in found.items() if keep[rows.start + row]}
            keep[list(faults)] = False
            _report(files, faults)
        if not keep.any():
            raise NoUsablePair(
                f"There is no usable sentence pair in {files}. Each side needs 1 to {self.max_tokens} words."
            )
        test_rows = self._draw(source, keep, self.test_size, _LARGEST_TEST_SHARE, "an internal test set")
        keep[test_rows] = False
        dev_rows = self._draw(source, keep, self.dev_size, _LARGEST_DEV_SHARE, "a development set")
        keep[dev_rows] = False
        if self.dev_size and not dev_rows:
            raise InputError(f"No pair of {files} can be held out for tuning. Leave out --hold-out.")
        return keep, test_rows, dev_rows

    def well_aligned(
        self,
        files: CorpusFiles,
        rows: NDArray[np.intp],
        source: NumberedText,
        target: NumberedText,
        links: Alignment,
        threads: int | None,
    ) -> Mask:
        """For each of the aligned pairs, which were read as `rows`: whether its sides may belong together."""
        is_sound = np.ones(len(rows), bool)
        if self.keep_noise or files.alignments:
            return is_sound
        for corpus_rows in files.rows:
            start, end = np.searchsorted(rows, [corpus_rows.start, corpus_rows.stop])
            if start < end:
                own = slice(start, end)
                is_sound[own] = ~mismatched(source[own], target[own], links.block(own), threads)
        _report(files, dict.fromkeys(rows[~is_sound].tolist(), _MISALIGNED))
        return is_sound

    def _draw(self, source: Sentences, keep: Mask, size: int, largest_share: float, purpose: str) -> list[int]:
        """Pairs whose source occurs once, so that nothing of them stays in training."""
        if not size:
            return []
        _, distinct, counts = np.unique(sentence_hashes(source), return_inverse=True, return_counts=True)
        unique = np.flatnonzero(keep & (counts[distinct] == 1))
        possible = min(size, len(unique), int(largest_share * keep.sum()))
        if possible < size:
            log.warning("The corpus can spare %d of the %d pairs asked for as %s.", possible, size, purpose)
        return sorted(np.random.default_rng(self.seed).permutation(unique)[:possible].tolist())


def _report(files: CorpusFiles, faults: Mapping[int, str]) -> None:
    for fault, count in Counter(faults.values()).items():
        first = min(row for row in faults if faults[row] == fault)
        log.info(
            "Skipped %d of %d pairs with %s (first: %s). --keep-noise keeps them.",
            count,
            files.rows[-1].stop,
            fault,
            files.place_of(first),
        )
