"""Recognising text that has no spaces between its words, which a score over words cannot be given as it is."""

from collections.abc import Sequence

import regex

_RUN = regex.compile(r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+")
_LETTER = regex.compile(r"\p{L}")
_SCRIPTS = {
    "ja": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "th": regex.compile(r"\p{Thai}"),
    "lo": regex.compile(r"\p{Lao}"),
    "km": regex.compile(r"\p{Khmer}"),
    "my": regex.compile(r"\p{Myanmar}"),
}
_SAMPLE_LINES = 500
# Once they are cut into words, Chinese and Japanese have under 2 letters to a word, and Thai has about 3.
_MAX_WORD_LETTERS = {"zh": 2.5, "ja": 3, "th": 5, "lo": 5, "km": 5, "my": 5}


def unspaced_language(lines: Sequence[str]) -> str | None:
    """The language, judged by the script, if much of `lines` runs on without spaces; None for text in words."""
    sample = " ".join(lines[:: len(lines) // _SAMPLE_LINES + 1])
    pieces = [runs for word in sample.split() if (runs := "".join(_RUN.findall(word)))]
    words = [letters for piece in pieces if (letters := "".join(_LETTER.findall(piece)))]
    letters = "".join(words)
    if 5 * len(letters) <= len(_LETTER.findall(sample)):
        return None
    scripts = (code for code, script in _SCRIPTS.items() if 10 * len(script.findall(letters)) > len(letters))
    language = next(scripts, "zh")
    return language if len(letters) > _MAX_WORD_LETTERS[language] * len(words) else None
