"""Tells from a tokenised corpus which of Moses's tokenisers made it."""

from collections import Counter
from collections.abc import Sequence

from moses_ext.text.escaping import unescape, unguard
from moses_ext.text.fixed.words import SACREMOSES, SCRIPT, SCRIPT_SPLITTING_HYPHENS, moses_cutter

Sentences = Sequence[Sequence[str]]

_SAMPLED_LINES = 2000
_SPLIT_HYPHEN = "@-@"


def fitting_tokeniser(languages: Sequence[str], sides: Sequence[Sentences]) -> str:
    """The one that fewer lines of a sample speak against; where none does, the script."""
    doubts: Counter[str] = Counter()
    splits_hyphens = False
    for language, sentences in zip(languages, sides, strict=True):
        for tokens in sentences[:: max(1, len(sentences) // _SAMPLED_LINES)]:
            splits_hyphens |= _SPLIT_HYPHEN in tokens
            doubts.update(_doubted([unescape(unguard(token)) for token in tokens], language))
    if doubts[SACREMOSES] < doubts[SCRIPT]:
        return SACREMOSES
    return SCRIPT_SPLITTING_HYPHENS if splits_hyphens else SCRIPT


def _doubted(words: list[str], language: str) -> set[str]:
    """A tokeniser is doubted if it alone would cut the line further, or alone would not have cut off a symbol."""

    def pieces(text: str) -> dict[str, int]:
        return {name: len(moses_cutter(language, name)(text)) for name in (SCRIPT, SACREMOSES)}

    counts = pieces(" ".join(words))
    doubted = {name for name, count in counts.items() if count > min(counts.values())}
    for symbol in {word for word in words if len(word) == 1 and not word.isascii() and not word.isalnum()}:
        counts = pieces(f"a{symbol}a")
        doubted |= {name for name, count in counts.items() if count < max(counts.values())}
    return doubted
