"""Hands the guesses for a sentence's unknown words to the decoder, as given translations."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from moses_ext.native._core import Candidates, LanguageModel
from moses_ext.tables.sentence import SentenceTable, TableMaker
from moses_ext.text.constraints import Given, Sentence
from moses_ext.unknown.foreign import ForeignWordFilter, ForeignWords
from moses_ext.unknown.guessing import Guesser, Guesses
from moses_ext.unknown.habits import Closeness, Shares
from moses_ext.unknown.knowledge import Knowledge
from moses_ext.unknown.shapes import Casing, casing_of, is_word
from sentctx import Similarities

ROLE = "unknown"
"""Of the model's part."""
_CACHED_WORDS = 1 << 14
# A decoder spreads a given probability thinly over the table's scores. The language model would else choose alone.
_SHARPNESS = 3


class Guess(Given):
    """A given translation that is not the user's."""


class _Unknown(NamedTuple):
    position: int
    token: str
    casing: Casing
    shares: Shares


class Proposer:
    """Makes tables as `maker` does, with guesses. It reads most of the part in `folder` at the first unknown word.

    Only a word that no pair touches gets any, so every -xml-input mode gives the same result.
    """

    def __init__(self, maker: TableMaker, folder: Path, language_model: LanguageModel | None) -> None:
        self._maker, self._folder, self._language_model = maker, folder, language_model
        self._guesses = lru_cache(_CACHED_WORDS)(self._guess)
        self._foreign_words = ForeignWordFilter(ForeignWords.load(folder), maker.index.target.words)

    def tables(self, sentences: Sequence[Sentence]) -> list[SentenceTable]:
        tables = list(map(self._without_stray_words, self._maker.tables(sentences)))
        unknown = list(map(self._unknown_words, tables))
        divided = [row for row, words in enumerate(unknown) if any(word.shares.are_divided for word in words)]
        closeness = dict(zip(divided, self._closeness([tables[row].tokens for row in divided]), strict=False))
        return [self._with_guesses(table, unknown[row], closeness.get(row)) for row, table in enumerate(tables)]

    def _without_stray_words(self, table: SentenceTable) -> SentenceTable:
        assert table.pairs is not None
        return replace(table, pairs=self._foreign_words.apply(table.pairs, table.tokens, table.written))

    def _unknown_words(self, table: SentenceTable) -> list[_Unknown]:
        words, written = [], table.written
        for position in unknown_positions(table):
            token, casing = table.tokens[position], casing_of(written, position) if written else Casing.SMALL
            if is_word(token):
                words.append(_Unknown(position, token, casing, self._shares(token, casing)))
        return words

    def _shares(self, token: str, casing: Casing, closeness: Closeness | None = None) -> Shares:
        """Words with hyphens are not mined, so those without decide whether they too are transliterated."""
        return self._knowledge.habits.shares(token.replace("-", ""), casing, closeness)

    def _closeness(self, sentences: Sequence[Sequence[str]]) -> list[Closeness]:
        """Empty for a model without source context."""
        if not (sentences and self._maker.spaces):
            return []
        space = self._maker.spaces[0]
        return [partial(_closeness, row, space.sharpness) for row in space.similarities_of(sentences)]

    def _with_guesses(
        self, table: SentenceTable, words: Sequence[_Unknown], closeness: Closeness | None
    ) -> SentenceTable:
        given = list(table.constraints.given)
        for position, token, casing, shares in words:
            if shares.are_divided and closeness is not None:
                shares = self._shares(token, casing, closeness)
            for tokens, weight in self._guesses(token, casing, shares.favour_transliterating).items():
                given.append(Guess(position, position + 1, tokens, weight**_SHARPNESS))
        return replace(table, constraints=replace(table.constraints, given=tuple(given)))

    def _guess(self, token: str, casing: Casing, respell: bool) -> Guesses:
        return self._guesser.guesses(token, casing, respell)

    @cached_property
    def _knowledge(self) -> Knowledge:
        return Knowledge.load(self._folder, self._maker.index.source.words, self._maker.index.target.words)

    @cached_property
    def _guesser(self) -> Guesser:
        model = self._language_model
        known = model.vocabulary.words() if model else self._maker.index.target.words
        return Guesser(self._knowledge, frozenset(known))


def _closeness(similarities: Similarities, sharpness: float, rows: NDArray[np.int32]) -> NDArray[np.floating]:
    return sharpness * similarities.take(rows)


def unknown_positions(table: SentenceTable) -> list[int]:
    """Of the words that neither a pair of the table nor the user translates, also those that have guesses."""
    assert table.pairs is not None
    lacking = _in_no_pair(table.tokens, table.pairs)
    users = [given for given in table.constraints.given if not isinstance(given, Guess)]
    covered = {position for given in users for position in range(given.start, given.end)}
    return [position for position, token in enumerate(table.tokens) if token in lacking and position not in covered]


def _in_no_pair(tokens: Sequence[str], pairs: Candidates) -> set[str]:
    words = list(dict.fromkeys(tokens))
    numbers = np.array([words.index(token) for token in tokens], np.int64)
    # Most words are a pair's whole source side, which spares asking for each.
    is_one_word = pairs.source_sums(np.ones_like(numbers)) == 1
    others = set(range(len(words))) - set(np.unique(pairs.source_sums(numbers)[is_one_word]).tolist())
    return {words[number] for number in others if not pairs.source_sums((numbers == number).astype(np.int64)).any()}
