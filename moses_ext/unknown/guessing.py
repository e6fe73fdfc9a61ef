"""Weighs the ways to translate one unknown word against each other."""

import math
from collections.abc import Collection, Mapping
from itertools import islice, product

from moses_ext.text.escaping import escape, unescape
from moses_ext.unknown.habits import Shares
from moses_ext.unknown.knowledge import Knowledge
from moses_ext.unknown.shapes import LETTERS, Casing, is_roman_numeral, is_word, letters_of

Guesses = dict[tuple[str, ...], float]
"""Translations as tokens, each with a weight."""

_MOST_GUESSES, _GUESSES_PER_PART, _MOST_HYPHENATED_PARTS = 8, 2, 4
_LEAST_WEIGHT = 0.05
# Where nouns have capitals too, a shape marks a name if the corpus copies this share of its rare words.
_COPIED_SHARE_OF_NAMES = 0.2
_MOSTLY = 0.5


class Guesser:
    """`target_words` are those that the language model knows."""

    def __init__(self, knowledge: Knowledge, target_words: Collection[str]) -> None:
        self._knowledge, self._target_words = knowledge, target_words

    def guesses(self, token: str, casing: Casing, respell: bool) -> Guesses:
        """Best first, and that with a weight of 1. Empty if the word is to be copied.

        With `respell`, transliterations take the place of the copy.
        """
        if not is_word(token) or is_roman_numeral(token, casing):
            return {}
        guesses = self._for_the_language_model(self._weighed(token, casing, respell))
        return {} if list(guesses) == [(token,)] else guesses

    def _weighed(self, token: str, casing: Casing, respell: bool) -> Guesses:
        shares = self._knowledge.habits.shares(token, casing)
        spellings = self._spellings(unescape(token), casing) if respell else {}
        guesses = _scaled(spellings or {(token,): 1.0}, shares.copied + shares.transliterated)
        if self._is_name(casing, shares) or shares.copied > _MOSTLY:
            return guesses
        by_stem = _as_tokens(self._knowledge.endings.translations(token))
        for tokens, weight in [*by_stem.items(), *self._by_parts(token, casing, respell).items()]:
            guesses[tokens] = guesses.get(tokens, 0) + weight * shares.translated
        return guesses

    def _is_name(self, casing: Casing, shares: Shares) -> bool:
        if casing is Casing.SMALL:
            return False
        return not self._knowledge.capitalises_nouns or shares.copied + shares.transliterated >= _COPIED_SHARE_OF_NAMES

    def _by_parts(self, token: str, casing: Casing, respell: bool) -> Guesses:
        """Hyphens show the parts, so these may be unknown in their turn. If the last one stays, all is a name."""
        hyphenated = [escape(part) for part in unescape(token).split("-")]
        if len(hyphenated) == 1:
            parts, trust = self._knowledge.compounds.parts(token)
            return _scaled(_in_turn(list(map(self._linked, parts))), trust)
        if len(hyphenated) > _MOST_HYPHENATED_PARTS or not all(map(is_word, hyphenated)):
            return {}
        translated = [self._linked(part) or self._weighed(part, casing, respell) for part in hyphenated]
        if max(translated[-1], key=translated[-1].__getitem__) == (hyphenated[-1],):
            return {}
        return _scaled(_in_turn(translated), 1)

    def _linked(self, token: str) -> Guesses:
        return _as_tokens(self._knowledge.lexicon.translations(token))

    def _spellings(self, word: str, casing: Casing) -> Guesses:
        """Any marks between its letters stay, and each run of letters then has only its best spelling."""
        transliterator = self._knowledge.transliterator
        if not transliterator:
            return {}
        runs = [transliterator.spellings(letters_of(run, casing)) for run in LETTERS.findall(word)]
        if len(runs) > 1:
            runs = [dict(islice(spellings.items(), 1)) for spellings in runs]
        marks = LETTERS.split(word)
        guesses: Guesses = {}
        for chosen in product(*(spellings.items() for spellings in runs)):
            text = marks[0] + "".join(spelling + mark for (spelling, _), mark in zip(chosen, marks[1:], strict=True))
            guesses[(escape(text),)] = math.prod(probability for _, probability in chosen)
        return guesses

    def _for_the_language_model(self, guesses: Guesses) -> Guesses:
        """It cannot choose between words that it does not know, so only the best guess may have one."""
        ranked = sorted(guesses, key=guesses.__getitem__, reverse=True)
        kept = [ranked[0], *(tokens for tokens in ranked[1:] if all(word in self._target_words for word in tokens))]
        weights = _scaled({tokens: guesses[tokens] for tokens in kept[:_MOST_GUESSES]}, 1)
        return {tokens: weight for tokens, weight in weights.items() if weight >= _LEAST_WEIGHT}


def _as_tokens(translations: Mapping[str, float]) -> Guesses:
    return {(word,): weight for word, weight in translations.items()}


def _scaled(guesses: Guesses, best_weight: float) -> Guesses:
    best = max(guesses.values(), default=1)
    return {tokens: best_weight * weight / best for tokens, weight in guesses.items()}


def _in_turn(parts: list[Guesses]) -> Guesses:
    """The translations of the parts, one after the other. A word that two of them share comes once."""
    if not parts:
        return {}
    best = [sorted(part.items(), key=lambda guess: -guess[1])[:_GUESSES_PER_PART] for part in parts]
    guesses: Guesses = {}
    for chosen in product(*best):
        words = dict.fromkeys(word for tokens, _ in chosen for word in tokens)
        guesses.setdefault(tuple(words), math.prod(weight for _, weight in chosen))
    return guesses
