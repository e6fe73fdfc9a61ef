"""Cutting a line that is too long to decode as one sentence."""

from collections.abc import Sequence

from moses_ext.text.limits import MAX_SENTENCE_TOKENS

SENTENCE_ENDS = frozenset(".?!।॥。？！؟۔")
_STRENGTH = dict.fromkeys(SENTENCE_ENDS, 3) | dict.fromkeys(";:；：—…", 2) | dict.fromkeys(",，、،)）", 1)
_CLOSERS = frozenset([")", "）", "”", "’", "»", "」", "&#93;"])


def split_long(tokens: Sequence[str], limit: int = MAX_SENTENCE_TOKENS) -> list[list[str]]:
    """Pieces of at most `limit` tokens that join up to `tokens`. There is always at least one.

    Each cut follows the strongest punctuation within reach (sentence end, clause, comma), the last of equals.
    """
    pieces = []
    start = 0
    while len(tokens) - start > limit:
        # Not in the first quarter, where a cut would leave a scrap without context.
        ends = range(start + limit // 4 + 1, start + limit + 1)
        end = max(ends, key=lambda end: (_strength(tokens, end), end))
        pieces.append(list(tokens[start:end]))
        start = end
    return [*pieces, list(tokens[start:])]


def _strength(tokens: Sequence[str], end: int) -> int:
    """How good a place for a cut lies before `tokens[end]`."""
    if tokens[end] in _CLOSERS or tokens[end] in _STRENGTH:
        return -1
    last = tokens[end - 1]
    before = tokens[end - 2] if last in _CLOSERS and end > 1 else last
    return max(_STRENGTH.get(last, 0), _STRENGTH.get(before, 0))
