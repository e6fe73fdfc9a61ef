"""Turns a translation for several things into another plural form, as the memory's own plural entries do it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from os.path import commonprefix

from moses_ext.memory.entries import Entry
from moses_ext.memory.origins import Origin
from moses_ext.text.corpora.plurals import SEVERAL_THINGS
from moses_ext.text.learned.literals import LITERAL

_WORD = re.compile(r"[^\W\d_]+")
_LITERAL_OR_WORD = re.compile(f"{LITERAL.pattern}|(?P<word>{_WORD.pattern})")
_WORDS_COUNTED = 2
_ENDING = 3
_FEWEST_FOR_AN_ENDING = 2

_Changes = dict[tuple[int, str], Counter[str]]
"""From a number of things and a word or ending, to what it became."""


class PluralEndings:
    """The decoder reads every number alike, and so knows only the one plural that it was trained on."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        forms: dict[Origin, dict[int, str]] = defaultdict(dict)
        for wording, origin in entries:
            if wording.things is not None:
                forms[origin][wording.things] = wording.target
        self._words: _Changes = defaultdict(Counter)
        self._endings: _Changes = defaultdict(Counter)
        for texts in forms.values():
            several = _counted_words(texts.get(SEVERAL_THINGS, ""))
            for things, text in texts.items():
                for old, new in zip(several, _counted_words(text), strict=False):
                    self._note(things, old[0], new[0])

    def _note(self, things: int, old: str, new: str) -> None:
        stem = len(old) - _ENDING
        if len(commonprefix([old, new])) >= max(stem, 1):  # noqa: RUF071 (words, not paths)
            self._words[things, old][new] += 1
            if stem > 0:
                self._endings[things, old[stem:]][new[stem:]] += 1

    def in_form(self, text: str, things: int) -> str:
        for word in reversed(_counted_words(text)):
            text = text[: word.start()] + self._changed(word[0], things) + text[word.end() :]
        return text

    def _changed(self, word: str, things: int) -> str:
        if known := self._words.get((things, word)):
            return known.most_common(1)[0][0]
        for ending, count in self._endings.get((things, word[-_ENDING:]), Counter()).most_common(1):
            if count >= _FEWEST_FOR_AN_ENDING and len(word) > _ENDING:
                return word[:-_ENDING] + ending
        return word


def _counted_words(text: str) -> list[re.Match[str]]:
    """The words right after a placeholder, which may be the number."""
    counted, left = [], 0
    for piece in _LITERAL_OR_WORD.finditer(text):
        if not piece["word"]:
            left = _WORDS_COUNTED
        elif left:
            counted.append(piece)
            left -= 1
    return counted
