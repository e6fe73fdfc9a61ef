"""What a word looks like: its script, its capitals, and the letters that a transliteration starts from."""

import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import regex

from moses_ext.text.escaping import unescape
from moses_ext.text.learned.conservation import fixed_content
from moses_ext.text.learned.sentences import ends_sentence

LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d]*")
_HANGUL = regex.compile(r"\p{Hangul}+")
_IDENTIFIER = regex.compile(r"_|^\.|\.\p{L}{3}|\p{L}{3}\.\p{L}")  # such as max_len, notes.txt and stdio.h
_LONGEST_WORD, _LONGEST_ACRONYM = 40, 5


class Casing(IntEnum):
    """Models store these numbers."""

    SMALL = 0
    """Or in a script without capitals."""
    FIRST = 1
    """With a capital that may only open the sentence."""
    CAPITAL = 2
    AMONG_CAPITALS = 3
    """After another word with a capital, as a surname is."""
    ACRONYM = 4
    MIXED = 5
    """As iPhone."""


def casing_of(words: Sequence[str], position: int) -> Casing:
    """Of a word of a sentence, as it was written."""
    word, before = words[position], words[position - 1] if position else ""
    if word == word.lower():
        return Casing.SMALL
    if word.isupper():
        is_short = sum(map(str.isalpha, word)) <= _LONGEST_ACRONYM
        return Casing.ACRONYM if is_short and not _is_shouted(words) else Casing.CAPITAL
    if not all(part[1:] == part[1:].lower() for part in LETTERS.findall(word)):
        return Casing.MIXED
    if _opens_sentence(words, position):
        return Casing.FIRST
    if before[:1].isupper() and not _opens_sentence(words, position - 1):
        return Casing.AMONG_CAPITALS
    return Casing.CAPITAL


def _is_shouted(words: Sequence[str]) -> bool:
    lettered = [word for word in words if word[:1].isalpha()]
    return len(lettered) > 2 and all(map(str.isupper, lettered))


def _opens_sentence(words: Sequence[str], position: int) -> bool:
    for word in reversed(words[:position]):
        if ends_sentence(word):
            return True
        if any(map(str.isalnum, word)):
            return False
    return True


def is_word(token: str) -> bool:
    """Whether it has letters, and is nothing that a translation must keep as it is."""
    if len(token) > _LONGEST_WORD or not LETTERS.search(unescape(token)):
        return False
    return not (token.isnumeric() or _IDENTIFIER.search(token) or fixed_content(token))


def is_roman_numeral(token: str, casing: Casing) -> bool:
    return casing is Casing.ACRONYM and set(token) <= set("ivx")


def script_of(token: str) -> str:
    """Of its first letter, as Unicode's names start: LATIN, KATAKANA, CJK. Empty if it has none."""
    letters = LETTERS.search(unescape(token))
    return _script(letters[0][0]) if letters else ""


@cache
def _script(letter: str) -> str:
    return unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "").partition(" ")[0]


def letters_of(word: str, casing: Casing = Casing.SMALL) -> str:
    """An acronym is spelled out, so its capitals are letters of their own. Hangul syllables come apart."""
    letters = word.upper() if casing is Casing.ACRONYM else word
    return _HANGUL.sub(lambda syllables: unicodedata.normalize("NFD", syllables[0]), letters)
