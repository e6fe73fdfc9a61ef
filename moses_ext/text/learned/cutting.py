"""Cutting a stretch of text without spaces into words, numbers and symbols."""

from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

import regex

from moses_ext.text.escaping import escape
from moses_ext.text.learned.breaks import UNSPACED_LETTER, UNSPACED_SCRIPTS, break_into_words, known_parts
from moses_ext.text.learned.case import lower
from moses_ext.text.learned.numbers import NUMBER, ascii_digits
from moses_ext.text.learned.word_rules import WordRules

_CACHED_CHUNKS, _LONGEST_CACHED = 1 << 17, 16
# Korean is cut from Latin letters and digits, which it follows without a space.
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{Nl}}\p{{No}}_\u200c\u200d]--[{UNSPACED_SCRIPTS}\p{{Hangul}}]]"
_DOT_OF_A_NAME = r"(?<![^*(（])\.(?=[a-z]|[A-Z]{2})"  # as in .txt and .NET
_REPEATED_SYMBOL = r"\.{2,}|-{2,}|\|{2,}|\*{2,}|={2,}|\+{2,}|`{2,}|>{2,}|<{2,}|…{2,}|—{2,}|[<>=!]=|[-=]>"


class Cut(NamedTuple):
    words: tuple[str, ...]
    tokens: tuple[str, ...]
    numbers: tuple[int, ...]
    """The positions of the words that are numbers."""
    inner_gaps: tuple[str, ...]


class Cutter:
    """Given the corpus's `vocabulary`, an unknown word of a script without spaces is cut into known ones."""

    def __init__(self, rules: WordRules, vocabulary: Collection[str] = ()) -> None:
        self._vocabulary = vocabulary
        self._rules, self._abbreviations = rules, frozenset(rules.abbreviations)
        self._pieces = regex.compile(_pattern(rules), regex.V1).finditer
        self._cached_cut = lru_cache(_CACHED_CHUNKS)(self._cut)
        self.token_of = lru_cache(_CACHED_CHUNKS)(self._token_of)

    def cut(self, chunk: str, text_follows: bool) -> Cut:
        """A long chunk is a sentence in a script without spaces, and will not come again."""
        if len(chunk) > _LONGEST_CACHED:
            return self._cut(chunk, text_follows)
        return self._cached_cut(chunk, text_follows)

    def forget_cuts(self) -> None:
        """For when the vocabulary has grown."""
        self._cached_cut.cache_clear()

    def _token_of(self, word: str) -> str:
        folded = lower(word, self._rules.language)
        return escape(folded.replace("’", "'") if len(word) > 1 else folded)

    def _cut(self, chunk: str, text_follows: bool) -> Cut:
        if chunk.isascii() and chunk.isalpha():
            return Cut((chunk,), (self.token_of(chunk),), (), ())
        words: list[str] = []
        numbers = []
        pieces = list(self._pieces(chunk))
        runs = [piece[0] for piece in pieces if piece.lastgroup == "unspaced"]
        broken = iter(break_into_words(runs, self._rules.language))
        for piece in pieces:
            text, kind = piece[0], piece.lastgroup
            if kind == "unspaced":
                words += self._in_known_parts(next(broken))
            elif kind == "word":
                words += self._without_clitics(text)
            elif text == "." and words and self._keeps_its_period(words[-1], text_follows or piece.end() < len(chunk)):
                words[-1] += text
            else:
                if kind == "number":
                    numbers.append(len(words))
                words.append(text)
        tokens = list(map(self.token_of, words))
        for position in numbers:
            tokens[position] = escape(ascii_digits(words[position]))
        return Cut(tuple(words), tuple(tokens), tuple(numbers), ("",) * (len(words) - 1))

    def _in_known_parts(self, words: list[str]) -> list[str]:
        if not self._vocabulary:
            return words
        return [part for word in words for part in known_parts(word, self._vocabulary)]

    def _without_clitics(self, word: str) -> list[str]:
        folded = lower(word, self._rules.language).replace("’", "'")
        if word.isalpha() or len(folded) != len(word):
            return [word]
        for clitic in self._rules.clitics:
            size = len(clitic)
            if len(word) > size and not clitic[0].isalpha() and folded.endswith(clitic):
                return [word[:-size], word[-size:]]
            if len(word) > size and not clitic[-1].isalpha() and folded.startswith(clitic):
                return [word[:size], word[size:]]
        return [word]

    def _keeps_its_period(self, word: str, text_follows: bool) -> bool:
        """At the end of a line the full stop is the sentence's too, and so a word of its own."""
        if not (text_follows and word[0].isalpha()):
            return False
        is_initial = len(word) == 1 and word.lower() != word.upper()
        is_dotted = "." in word and all(0 < len(part) <= 2 for part in word.split("."))
        return is_initial or is_dotted or lower(word, self._rules.language) in self._abbreviations


def _pattern(rules: WordRules) -> str:
    def any_of(symbols: str) -> str:
        return f"[{regex.escape(symbols.replace(chr(39), chr(39) + '’'), special_only=False)}]"

    initial = f"(?:{_DOT_OF_A_NAME}|{any_of(rules.initial)})?" if rules.initial else f"(?:{_DOT_OF_A_NAME})?"
    final = f"{any_of(rules.final)}{{0,2}}" if rules.final else ""
    edge_letters = rules.initial + rules.final
    # Two symbols may meet inside a word only where one is a letter at an edge too, as in "h+'a".
    joint = any_of(rules.medial) + (f"{any_of(edge_letters)}?" if edge_letters else "")
    if rules.final:
        joint = f"{any_of(rules.final)}?{joint}"
    inside = rf"{_LETTER}|\d|{joint}(?={_LETTER})|(?<=\d)\.(?=\d)"
    return "|".join(
        [
            f"(?P<number>{NUMBER})",
            rf"(?P<unspaced>(?:{UNSPACED_LETTER}\p{{M}}*)+)",
            r"(?P<korean>\p{Hangul}+)",
            f"(?P<word>{initial}{_LETTER}(?:{inside})*+{final})",
            _REPEATED_SYMBOL,
            r"\X",
        ]
    )
