"""Cuts a line as Moses's tokenizer.perl does, faults included, since an attached system's tables hold its tokens.

sacremoses follows an older script and has other letter classes, so only its lists of abbreviations are used here.
"""

import regex
from sacremoses.corpus import NonbreakingPrefixes

_ALPHA, _NOT_ALPHA = r"\p{Alphabetic}", r"\P{Alphabetic}"
_ALNUM = rf"{_ALPHA}\p{{Nd}}"
_WHITE_SPACE = regex.compile(r"\p{White_Space}+")
_CONTROL = regex.compile(r"[\x00-\x1f]")
_LETTER = regex.compile(_ALPHA)
_LOWER_CASE = regex.compile(r"\p{Lowercase}")
_BEFORE_NUMBERS = "#NUMERIC_ONLY#"
# In the script's lists these end in a space, so they never match.
_DEAD_ABBREVIATIONS = {
    "as": "ভি",
    "bn": "ভি",
    "es": "Fil gr pÃ¡g",
    "it": "Amn Arch a.c all es",
    "ml": "പി",
    "mni": "ভি",
    "nl": "Nrs",
    "sk": "Pf",
    "sv": "Ö",
}
_INSIDE_WORDS = {"fi": ":", "sv": ":", "ca": "·"}
_CUT_UNLESS_BEFORE_LOWER_CASE = {"fi": ":", "sv": ":", "tdt": "'"}


class ScriptCutter:
    """`split_hyphens` is the script's -a."""

    def __init__(self, language: str, split_hyphens: bool = False) -> None:
        rules = [*_symbol_rules(language, split_hyphens), *_apostrophe_rules(language)]
        self._rules = [(regex.compile(pattern), replacement) for pattern, replacement in rules]
        # For each abbreviation, whether it counts only before a number.
        self._abbreviations = {"Nu": True} if language == "tdt" else {}  # which sacremoses lacks
        dead = _DEAD_ABBREVIATIONS.get(language, "").split()
        for line in NonbreakingPrefixes().words(language):
            word, marker, _ = line.partition(_BEFORE_NUMBERS)
            if line not in dead and (not marker or word[-1:].isspace()):
                self._abbreviations[word[:-1] if marker else word] = bool(marker)

    def cut(self, line: str) -> list[str]:
        """The unescaped words of a line that has been through `squeeze`."""
        for pattern, replacement in self._rules:
            line = pattern.sub(replacement, line)
        # Two spaces leave an empty word, which hides the next one from a full stop.
        words, cut = line.rstrip(" ").split(" "), []
        for word, following in zip(words, [*words[1:], None], strict=True):
            if word.endswith(".") and word.strip(".") and not self._keeps_stop(word[:-1], following):
                cut += [word[:-1], "."]
            elif word:
                cut.append(word)
        if cut and cut[-1].endswith(".'"):
            cut[-1:] = filter(None, [cut[-1][:-2], ".", "'"])
        return cut

    def _keeps_stop(self, stem: str, following: str | None) -> bool:
        if following is None:
            return False
        if ("." in stem and _LETTER.search(stem)) or _LOWER_CASE.match(following):
            return True
        if stem not in self._abbreviations:
            return False
        return not self._abbreviations[stem] or "0" <= following[:1] <= "9"


def squeeze(line: str) -> str:
    """Without control characters, and with single spaces."""
    return " ".join(_CONTROL.sub("", _WHITE_SPACE.sub(" ", line)).split())


def _symbol_rules(language: str, split_hyphens: bool) -> list[tuple[str, str]]:
    rules = [(rf"[^{_ALNUM} .'`,{_INSIDE_WORDS.get(language, '')}-]", r" \g<0> ")]
    if symbol := _CUT_UNLESS_BEFORE_LOWER_CASE.get(language):
        rules.append((rf"{symbol}(?!\p{{Ll}})", r" \g<0> "))
    if split_hyphens:
        rules.append((rf"(?<=[{_ALNUM}])-(?=[{_ALNUM}])", " @-@ "))
    runs_of_dots = [(r"\.{2,}", r" \g<0>"), (r"\.{2,}+(?=.)", r"\g<0> ")]
    commas = [(r"(\P{N}),", r"\1 , "), (r",(\P{N})", r" , \1"), (r"(\p{N}),$", r"\1 ,")]
    return rules + runs_of_dots + commas


def _apostrophe_rules(language: str) -> list[tuple[str, str]]:
    """Each rule uses up the characters on both sides, which decides what happens to a second apostrophe nearby."""

    def between(before: str, after: str, written: str = " ' ") -> tuple[str, str]:
        return f"({before})'({after})", rf"\1{written}\2"

    if language not in ("en", "fr", "it", "ga", "ca", "so", "tdt"):
        return [("'", " ' ")]
    before_word = rf"[^{_ALPHA}\p{{N}}]" if language == "en" else _NOT_ALPHA
    rules = [between(_NOT_ALPHA, _NOT_ALPHA), between(before_word, _ALPHA), between(_ALPHA, _NOT_ALPHA)]
    if language == "en":
        rules += [between(_ALPHA, _ALPHA, " '"), between(r"\p{N}", "s", " '")]
    elif language not in ("so", "tdt"):
        rules.append(between(_ALPHA, _ALPHA, "' "))
    return rules
