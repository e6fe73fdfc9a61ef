"""Gives a translation its capitals, from the target's spelling and from the source."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from moses_ext.text.learned.case import capitalised, first_letter_case, upper
from moses_ext.text.learned.lines import Line, Word
from moses_ext.text.learned.sentences import first_words
from moses_ext.text.learned.spelling import Origin, Spelling, is_title, with_closing_quotes

# The corpus must outvote a fallback by this many cases, so that a few odd pairs do not turn it.
_MARGIN = 5
_CAPITALISING_NOUNS = frozenset(["de", "lb"])
_FEWEST_SHOUTED_LETTERS = 6
_START, _CAPITAL, _SMALL = "at the start", "capitalised", "small"


@dataclass
class Capitals:
    """Each count is of the pairs in which something held, less those in which it did not."""

    source_language: str
    language: str
    opens_with_capital: dict[str, int] = field(default_factory=dict)
    """By the case of the source's first letter."""
    copies_case: dict[str, int] = field(default_factory=dict)
    """Whether a word of both sides keeps the source's spelling against the target's usual one, by its form there."""

    def updated(self, pairs: Iterable[tuple[Line, Line]], spelling: Spelling) -> "Capitals":
        opens, copies = Counter(self.opens_with_capital), Counter(self.copies_case)
        for source, target in pairs:
            source_starts, starts = first_words(source.words), first_words(target.words)
            if not starts:
                continue
            first = min(starts)
            case, usual = first_letter_case(target.words[first]), spelling.usual(target.tokens[first]) or ""
            if first not in target.kinds and case != "none" and first_letter_case(usual) != "upper":
                opens[_opening_case(source, range(len(source.words)))] += 1 if case == "upper" else -1
            originals = {token: position for position, token in enumerate(source.tokens)}
            for position, token in enumerate(target.tokens):
                if token not in originals or position in starts or not (usual := spelling.usual(token) or ""):
                    continue
                original = source.words[originals[token]]
                if original != usual and (form := _form(original, originals[token] in source_starts)):
                    copies[form] += 1 if target.words[position] == original else -1
        return Capitals(self.source_language, self.language, dict(opens), dict(copies))

    def apply(self, words: Sequence[Word], spelling: Spelling, source: Line, sentence: range) -> None:
        """Spell the `words` of the translation of the source's `sentence`."""
        source_words = source.words[sentence.start : sentence.stop]
        source_starts = {sentence.start + position for position in first_words(source_words)}
        is_shouted = _is_shouted([source.words[position] for position in sentence if position not in source.kinds])
        opening_case = _opening_case(source, sentence)
        wants_capital = self._opens_with_capital(opening_case)
        texts = [word.text for word in words]
        tokens, starts = with_closing_quotes([word.token for word in words], texts), first_words(texts)
        in_title = is_title(source)
        for position, word in enumerate(words):
            if word.kind:
                continue
            origin = Origin(source.tokens[min(word.sources)] if word.sources else "", in_title)
            learned = spelling.spell(tokens, position, words[position - 1].text if position else "", origin)
            original = None if word.copy_of is None else source.words[word.copy_of]
            if original and not (learned and self._is_only_habit(original, word.copy_of in source_starts)):
                word.text = original
            elif learned:
                word.text = learned
            elif part := _part_of_original(word, source):
                word.text = part
            elif respelled := _in_another_script(word, source):
                word.text = self._cased_like(word.text, respelled)
            elif self._capitalises_rare_words(spelling):
                word.text = capitalised(word.text, self.language)
            word.text = spelling.with_apostrophe(word.text)
            if is_shouted and word.text != original:
                word.text = upper(word.text, self.language)
            elif position in starts and wants_capital and word.text.islower():
                # A word that is copied in small letters is a name such as `str`, unless the source has a capital.
                is_name = word.text == original and not (opening_case == "upper" and position == min(starts))
                if not is_name:
                    word.text = capitalised(word.text, self.language)

    def _cased_like(self, transliteration: str, original: str) -> str:
        """From a script without case, what is transliterated is mostly a name."""
        if original.isupper() and len(original) > 1:
            return upper(transliteration, self.language)
        if original.islower() and self.language not in _CAPITALISING_NOUNS:
            return transliteration
        return capitalised(transliteration, self.language)

    def _opens_with_capital(self, source_case: str) -> bool:
        balance = self.opens_with_capital.get(source_case, 0)
        return balance > 0 if balance else source_case != "lower"

    def _capitalises_rare_words(self, spelling: Spelling) -> bool:
        """For a word that the corpus has only at the start of a sentence. Most rare words are nouns or names."""
        fallback = _MARGIN if self.language in _CAPITALISING_NOUNS else -_MARGIN
        return fallback + spelling.rare_capitals > 0

    def _is_only_habit(self, original: str, starts_sentence: bool) -> bool:
        """Whether a copied word's case comes from the ways of a language, and not from the word."""
        form = _form(original, starts_sentence)
        if form is None:
            return False
        if form == _START:
            usually_kept = False
        elif form == _CAPITAL:
            usually_kept = self.source_language not in _CAPITALISING_NOUNS
        else:
            usually_kept = self.language not in _CAPITALISING_NOUNS
        return (_MARGIN if usually_kept else -_MARGIN) + self.copies_case.get(form, 0) <= 0


def _part_of_original(word: Word, source: Line) -> str | None:
    """As the source spells it, if it is copied out of a word with hyphens."""
    parts = [part for position in word.sources for part in source.words[position].split("-")]
    return next((part for part in parts if part.lower() == word.text), None)


def _in_another_script(word: Word, source: Line) -> str | None:
    """The one source word that it stands for, if the two are in different scripts."""
    if len(word.sources) != 1:
        return None
    original = source.words[word.sources[0]]
    scripts = {unicodedata.name(text[0], "").partition(" ")[0] for text in (word.text, original) if text[:1].isalpha()}
    return original if len(scripts) == 2 else None


def _form(word: str, starts_sentence: bool) -> str | None:
    """None for a spelling that is surely the word's own, such as NATO or iPhone."""
    if word.islower():
        return _SMALL
    if not word[0].isupper() or any(map(str.isupper, word[1:])):
        return None
    return _START if starts_sentence else _CAPITAL


def _opening_case(line: Line, sentence: range) -> str:
    """ "none" if the script has no case, whatever foreign word comes first, or if a number or literal does."""
    words = [(position, line.words[position]) for position in sentence if any(map(str.isalnum, line.words[position]))]
    if not words or words[0][0] in line.kinds:
        return "none"
    if any(word[0].isalpha() and first_letter_case(word) == "none" for _, word in words):
        return "none"
    return first_letter_case(words[0][1])


def _is_shouted(words: Sequence[str]) -> bool:
    """Whether a sentence is all in capitals, and not just an abbreviation or two."""
    lettered = [word for word in words if word[0].isalpha()]
    return sum(map(len, lettered)) >= _FEWEST_SHOUTED_LETTERS and all(map(str.isupper, lettered))
