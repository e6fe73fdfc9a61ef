"""From the user's files to a tokenised and cleaned corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.languages import normalise_language
from moses_ext.text.learned.corpus import ScannedPairs
from moses_ext.text.learned.reading_rules import ReadingRules
from moses_ext.text.learned.slots import SlotRules
from moses_ext.text.numbered import NumberedText
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.given_links import read_links_of_raw_text
from moses_ext.training.selection import Selection
from moses_ext.util.progress import step

Sentences = Sequence[Sequence[str]]
Lines = tuple[Sequence[str], Sequence[str]]


@dataclass(frozen=True)
class PreparedCorpus:
    source: NumberedText
    target: NumberedText
    alignment: Alignment | None
    """None if the corpus has yet to be aligned."""
    rows: NDArray[np.intp]
    """Where each pair stands among the lines that were read."""
    test_pairs: Sequence[tuple[str, str]]
    dev_pairs: Sequence[tuple[str, str]]

    def only(self, keep: NDArray[np.bool_]) -> Self:
        """Without the pairs that the mask leaves out."""
        return replace(
            self,
            source=self.source.select(keep),
            target=self.target.select(keep),
            alignment=self.alignment and self.alignment.select(keep),
            rows=self.rows[keep],
        )


@dataclass(frozen=True)
class FixedCorpus(PreparedCorpus):
    cased_target: Sentences

    def only(self, keep: NDArray[np.bool_]) -> Self:
        return replace(super().only(keep), cased_target=list(compress(self.cased_target, keep)))


@dataclass(frozen=True)
class RawCorpus(PreparedCorpus):
    rules: ReadingRules
    written: Lines
    scanned: ScannedPairs

    def only(self, keep: NDArray[np.bool_]) -> Self:
        return replace(
            super().only(keep),
            written=(list(compress(self.written[0], keep)), list(compress(self.written[1], keep))),
            scanned=self.scanned.select(keep),
        )


def prepare_fixed(
    files: CorpusFiles, lines: Lines, tokenisers: tuple[Tokeniser, Tokeniser], selection: Selection, threads: int | None
) -> FixedCorpus:
    """Tokenise the `lines` that `files` gave, and keep the pairs to train on. A user's alignment follows them."""
    with step("Tokenising"):
        source = NumberedText.of(line.tokens for line in tokenisers[0].tokenise_all(lines[0], threads))
        tokenised_target = tokenisers[1].tokenise_all(lines[1], threads)
    target = NumberedText.of(line.tokens for line in tokenised_target)
    keep, test_rows, dev_rows = selection.choose_rows(files, source, target)
    return FixedCorpus(
        source.select(keep),
        target.select(keep),
        files.read_links(source.lengths.tolist(), target.lengths.tolist(), keep),
        np.flatnonzero(keep),
        _pairs_at(test_rows, lines),
        _pairs_at(dev_rows, lines),
        [line.cased for line in compress(tokenised_target, keep)],
    )


def prepare_raw(
    files: CorpusFiles,
    lines: Lines,
    languages: tuple[str, str],
    selection: Selection,
    threads: int | None,
    model_rules: ReadingRules | None = None,
) -> RawCorpus:
    """As `prepare_fixed`, by the rules that the text itself shows, or else by those of the model that it joins."""
    with step("Tokenising"):
        bare_languages = normalise_language(languages[0]), normalise_language(languages[1])
        rules = model_rules or ReadingRules.learn(*lines, bare_languages)
        pairs = rules.scanners.scan_all(*lines, threads)
    tokens = pairs.source.tokens(), pairs.target.tokens()
    keep, test_rows, dev_rows = selection.choose_rows(files, *tokens)
    alignment = read_links_of_raw_text(files, languages, lines, tokens, keep, threads)
    del tokens
    pairs = pairs.select(keep)
    if model_rules is None:
        rules = replace(rules, slots=SlotRules.learn(pairs))
    source, target = rules.slots.corpus_tokens(pairs)
    held_out = _pairs_at(test_rows, lines), _pairs_at(dev_rows, lines)
    written = list(compress(lines[0], keep)), list(compress(lines[1], keep))
    return RawCorpus(source, target, alignment, np.flatnonzero(keep), *held_out, rules, written, pairs)


def _pairs_at(rows: Sequence[int], lines: Lines) -> list[tuple[str, str]]:
    return [(lines[0][row], lines[1][row]) for row in rows]
