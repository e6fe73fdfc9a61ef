"""Word breaks in the scripts that are written without spaces."""

from collections.abc import Collection, Sequence

import regex

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The inside of a character class."""
UNSPACED_LETTER = rf"[[{UNSPACED_SCRIPTS}]&&[\p{{L}}\p{{M}}\p{{Nl}}]]"
_STARTS_UNSPACED = regex.compile(UNSPACED_LETTER, regex.V1).match
_HAS_UNSPACED_RUN = regex.compile(f"{UNSPACED_LETTER}{{2}}", regex.V1).search
_IS_HAN = regex.compile(r"\p{Han}{2,12}").fullmatch
_CHINESE = ("zh", "yue")


def is_unspaced(character: str) -> bool:
    return character >= "\u0e00" and _STARTS_UNSPACED(character) is not None


def break_into_words(runs: Sequence[str], language: str) -> list[list[str]]:
    """Each run holds letters of those scripts only, and its words join up to it."""
    if all(len(run) == 1 for run in runs):
        return [[run] for run in runs]
    if language in _CHINESE:
        import rjieba

        return list(map(rjieba.cut, runs))
    from icu4py.breakers import WordBreaker

    # Making a breaker costs as much as using it, so one serves all runs.
    broken = " ".join(WordBreaker("\n".join(runs), language))
    return [words.split(" ") for words in broken.split(" \n ")]


def known_parts(word: str, vocabulary: Collection[str]) -> list[str]:
    """A word of Han characters as the longest known words that it is made of, if it is. Other letters mean nothing."""
    if word in vocabulary or not _IS_HAN(word):
        return [word]
    parts, rest = [], word
    while rest:
        part = next((rest[:end] for end in range(len(rest), 0, -1) if rest[:end] in vocabulary), None)
        if part is None:
            return [word]
        parts.append(part)
        rest = rest[len(part) :]
    return parts


def needs_icu(text: str, language: str) -> bool:
    return language not in _CHINESE and _HAS_UNSPACED_RUN(text) is not None


def breaker_version() -> str:
    """ICU's dictionaries change between its releases, so a model records which one cut its corpus."""
    import icu4py

    return str(icu4py.icu_version)
