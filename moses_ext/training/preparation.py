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
from moses_ext.text.learned.corpus import Pair
from moses_ext.text.learned.reading_rules import ReadingRules
from moses_ext.text.learned.slots import Links, SlotRules
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.given_links import read_links_of_raw_text
from moses_ext.training.selection import Selection
from moses_ext.util.progress import step

Sentences = Sequence[Sequence[str]]
Lines = tuple[Sequence[str], Sequence[str]]


@dataclass(frozen=True)
class PreparedCorpus:
    source: Sentences
    target: Sentences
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
            source=list(compress(self.source, keep)),
            target=list(compress(self.target, keep)),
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
    scanned: Sequence[Pair]
    slot_links: Sequence[Links]
    """For each pair, between the numbers and literals that both sides have."""

    def only(self, keep: NDArray[np.bool_]) -> Self:
        return replace(
            super().only(keep),
            written=(list(compress(self.written[0], keep)), list(compress(self.written[1], keep))),
            scanned=list(compress(self.scanned, keep)),
            slot_links=list(compress(self.slot_links, keep)),
        )


def prepare_fixed(
    files: CorpusFiles, lines: Lines, tokenisers: tuple[Tokeniser, Tokeniser], selection: Selection, threads: int | None
) -> FixedCorpus:
    """Tokenise the `lines` that `files` gave, and keep the pairs to train on. A user's alignment follows them."""
    with step("Tokenising"):
        source = [line.tokens for line in tokenisers[0].tokenise_all(lines[0], threads)]
        tokenised_target = tokenisers[1].tokenise_all(lines[1], threads)
    target = [line.tokens for line in tokenised_target]
    keep, test_rows, dev_rows = selection.choose_rows(files, source, target)
    return FixedCorpus(
        list(compress(source, keep)),
        list(compress(target, keep)),
        files.read_links(list(map(len, source)), list(map(len, target)), keep),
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
    tokens = [pair.source.tokens for pair in pairs], [pair.target.tokens for pair in pairs]
    keep, test_rows, dev_rows = selection.choose_rows(files, *tokens)
    alignment = read_links_of_raw_text(files, languages, lines, tokens, keep, threads)
    kept = list(compress(pairs, keep))
    if model_rules is None:
        rules = replace(rules, slots=SlotRules.learn((pair.source, pair.target) for pair in kept))
    source, target, slot_links = zip(*(rules.slots.pair_tokens(pair.source, pair.target) for pair in kept), strict=True)
    held_out = _pairs_at(test_rows, lines), _pairs_at(dev_rows, lines)
    written = list(compress(lines[0], keep)), list(compress(lines[1], keep))
    return RawCorpus(source, target, alignment, np.flatnonzero(keep), *held_out, rules, written, kept, slot_links)


def _pairs_at(rows: Sequence[int], lines: Lines) -> list[tuple[str, str]]:
    return [(lines[0][row], lines[1][row]) for row in rows]
