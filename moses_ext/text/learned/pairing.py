"""Which quotes and brackets of a sentence belong together, judged by its words alone."""

from collections.abc import Sequence
from typing import NamedTuple

CLOSER_OF = dict(zip("([{（［｛【〔〈《「『", ")]}）］｝】〕〉》」』", strict=True))
_OPENER_OF = {closer: opener for opener, closer in CLOSER_OF.items()}
_SAME_BRACKET = str.maketrans("（）［］｛｝", "()[]{}")
# For each quote, the opening ones that it can close. Languages differ in which way theirs point.
_CLOSES = {
    '"': '"“„',
    "”": '“„”"',
    "“": "„",
    "»": "«»",
    "«": "»",
    "„": "",
    "'": "'‘‚",
    "’": "‘‚’'",
    "‘": "‚",
    "›": "‹›",
    "‹": "›",
    "‚": "",
    "`": "`",
    "``": "``",
}
_APOSTROPHES = frozenset("'’")
_CORNERS = frozenset("「」『』《》〈〉")
MARKS = frozenset([*CLOSER_OF, *_OPENER_OF, *_CLOSES])


class Pairing(NamedTuple):
    pairs: list[tuple[int, int]]
    """The positions of an opening and a closing mark, in the order in which they close."""
    unpaired: list[int]
    """Without lone apostrophes and inch marks, which need no partner."""


def is_quote(mark: str) -> bool:
    return mark in _CLOSES or mark in _CORNERS


def is_closing_bracket(mark: str) -> bool:
    return mark in _OPENER_OF


def pair_up(words: Sequence[str]) -> Pairing:
    pairs, unpaired = [], []
    unclosed: list[int] = []
    for position, word in enumerate(words):
        if word not in MARKS:
            continue
        # Marks that were left open in between are given up, but only a few, so that the time stays linear.
        recent = range(len(unclosed) - 1, max(len(unclosed) - 4, -1), -1)
        depth = next((depth for depth in recent if _closes(word, words[unclosed[depth]])), None)
        if depth is not None and not (is_quote(word) and _is_bracket_open(words, unclosed[depth + 1 :])):
            pairs.append((unclosed[depth], position))
            unpaired += unclosed[depth + 1 :]
            del unclosed[depth:]
        elif word in _OPENER_OF:
            unpaired.append(position)
        elif not _needs_no_partner(words, position):
            unclosed.append(position)
    return Pairing(
        pairs, sorted(position for position in (*unpaired, *unclosed) if words[position] not in _APOSTROPHES)
    )


def _closes(word: str, opener: str) -> bool:
    if word in _OPENER_OF:
        return _OPENER_OF[word].translate(_SAME_BRACKET) == opener.translate(_SAME_BRACKET)
    return opener == "``" if word == "``" else len(opener) == 1 and opener in _CLOSES.get(word, "")


def _is_bracket_open(words: Sequence[str], unclosed: Sequence[int]) -> bool:
    return any(words[position] in CLOSER_OF for position in unclosed)


def _needs_no_partner(words: Sequence[str], position: int) -> bool:
    """Feet, inches and minutes follow a number, and no later quote closes them."""
    word, after_number = words[position], position > 0 and words[position - 1][-1:].isdecimal()
    return after_number and word in "'\"’”" and word not in words[position + 1 : position + 40]
