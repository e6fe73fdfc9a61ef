"""Cutting a line into words: Moses's rules through sacremoses, mended for scripts and software text."""

import re
import unicodedata
from collections import deque
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise

import regex
from sacremoses import MosesTokenizer

from moses_ext.text.fixed.literals import INNER_SPACE, LITERAL
from moses_ext.text.fixed.moses_script import ScriptCutter

SACREMOSES, SCRIPT, SCRIPT_SPLITTING_HYPHENS = "sacremoses", "tokenizer.perl", "tokenizer.perl -a"

# A terminal's colour codes, controls, soft hyphens, direction marks, byte order marks and non-characters.
# ZWJ and ZWNJ are spelling.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]{0,30}[mK]|"
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
    "\ufdd0-\ufdef\ufffe\uffff]"
)
_CURLY_APOSTROPHE = re.compile(r"(?<=\w)’(?=[^\W\d])")
_STAND_IN = "\ufdd0"  # never in cleaned text
_UNCUT = re.compile(
    LITERAL.pattern
    + r"|\.{2,}|\|{2,}|\[(?:[A-Za-z]|\d{0,3})\]|(?<!\w)[A-Za-z0-9]{1,40}(?:\|[A-Za-z0-9]{1,40}){1,20}(?!\w)"
)
_MAY_HOLD_UNCUT = re.compile(r"[/@%{<&|\[]|[.wW]\.")  # a cheap test that most lines fail
_JAPANESE_RUN = regex.compile(r"\p{Han}+|\p{Hiragana}+|[\p{Katakana}ー]+")
_HAN_RUN = regex.compile(r"\p{Han}+")


def clean(line: str) -> str:
    """Drop invisible characters, make every run of white space one space, and normalise to NFC."""
    visible = _INVISIBLE.sub("", line).replace("\u200b", " ")
    return _CURLY_APOSTROPHE.sub("'", unicodedata.normalize("NFC", " ".join(visible.split())))


class _Moses(MosesTokenizer):
    """sacremoses, without rebuilding two large character sets for each word that ends in a full stop."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._lower, self._alpha = frozenset(self.IsLower), frozenset(self.IsAlpha)

    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._alpha.isdisjoint(text)

    def cut(self, line: str) -> list[str]:
        return self.tokenize(line, escape=False)


class _Mended(_Moses):
    def __init__(self, language: str) -> None:
        super().__init__(language)
        # Marks, joiners and underscores belong to their word, ":" and "/" to their number,
        # and a symbol is cut off with all of its grapheme cluster.
        symbol = r"(?![\p{L}\p{M}\p{N}\u200c\u200d_\s.'`,\-])(?!(?<=\d)[:/]\d)"
        self.PAD_NOT_ISALNUM = (
            regex.compile(rf"({symbol}.(?:[\p{{M}}\p{{EMod}}]|\u200d\p{{So}})*|`)"),
            r" \1 ",
        )
        self.NON_SPECIFIC_APOSTROPHE = regex.compile(r"(?<![\p{L}\p{M}])'|'(?!\p{L})"), " ' "
        self._cached_cut = lru_cache(maxsize=1 << 17)(self._cut_chunk)

    def restore_multidots(self, text: str) -> str:
        return text  # runs of dots never reach sacremoses, so its marker for them is ordinary text

    def cut(self, line: str) -> list[str]:
        whole: deque[str] = deque()

        def set_aside(match: re.Match[str]) -> str:
            whole.append(match[0].replace(" ", INNER_SPACE))
            return f" {_STAND_IN} "

        if _MAY_HOLD_UNCUT.search(line):
            line = _UNCUT.sub(set_aside, line)
        chunks = self._segmented(line).split()
        words: list[str] = []
        for chunk, following in pairwise([*chunks, " "]):
            if chunk == _STAND_IN:
                words.append(whole.popleft())
            else:
                words += self._cached_cut(chunk, following[0] if "." in chunk else "")
        return words

    def _cut_chunk(self, chunk: str, following: str) -> list[str]:
        """Moses's rules look past a space only at the letter after a full stop, so results can be cached."""
        if chunk.isalpha():
            return [chunk]
        after = following if following.isalnum() else _STAND_IN
        return super().cut(f"{_STAND_IN} {chunk} {after}")[1:-1]

    def _segmented(self, text: str) -> str:
        if self.lang in ("zh", "yue"):
            import rjieba

            return _HAN_RUN.sub(lambda run: f" {' '.join(rjieba.cut(run[0]))} ", text)
        return _JAPANESE_RUN.sub(r" \g<0> ", text) if self.lang == "ja" else text


@cache
def word_cutter(language: str) -> Callable[[str], list[str]]:
    """A function from a cleaned line to its unescaped words."""
    return _Mended(language).cut


@cache
def moses_cutter(language: str, tokeniser: str) -> Callable[[str], list[str]]:
    """The same for an attached system, whose words are exactly those of one of Moses's tokenisers."""
    if tokeniser == SACREMOSES:
        return _Moses(language).cut
    return ScriptCutter(language, split_hyphens=tokeniser == SCRIPT_SPLITTING_HYPHENS).cut
