"""Where the sentences of a line start."""

from collections.abc import Sequence
from functools import lru_cache

import regex

from moses_ext.text.learned.case import first_letter_case
from moses_ext.text.learned.lines import Kind, Line
from moses_ext.text.learned.pairing import MARKS, pair_up

_TERMINATOR = regex.compile(r"[\p{Sentence_Break=STerm}\p{Sentence_Break=ATerm}]")
_OPENERS = frozenset("¿¡")


@lru_cache(1 << 16)
def ends_sentence(word: str) -> bool:
    """By Unicode's list. An abbreviation has its full stop inside its word, and an ellipsis is one word too."""
    return _TERMINATOR.fullmatch(word) is not None


def first_words(words: Sequence[str]) -> set[int]:
    """The positions of the words and numbers that come first, and first after each sentence's end."""
    positions, is_waiting = set(), True
    for position, word in enumerate(words):
        if len(word) == 1 and ends_sentence(word):
            is_waiting = True
        elif is_waiting and any(map(str.isalnum, word)):
            positions.add(position)
            is_waiting = False
    return positions


def sentence_ranges(line: Line, ordinal_periods: bool) -> list[range]:
    """The stretches that are translated each on its own. A tab always ends one; a quotation or bracket never does."""
    starts = [0]
    enclosed = _enclosed(line.words)
    for position in range(1, len(line.words)):
        if "\t" in line.gaps[position] or (position not in enclosed and _starts(line, position, ordinal_periods)):
            starts.append(position)
    return [range(start, end) for start, end in zip(starts, [*starts[1:], len(line.words)], strict=True) if start < end]


def _enclosed(words: Sequence[str]) -> set[int]:
    """The positions that have an open quote or bracket before them."""
    positions: set[int] = set()
    first_enclosed = len(words)
    for opening, closing in reversed(pair_up(words).pairs):
        if closing < first_enclosed:  # else it lies within the pair before
            positions.update(range(opening + 1, closing + 1))
            first_enclosed = opening
    return positions


def _starts(line: Line, position: int, ordinal_periods: bool) -> bool:
    end = position - 1
    while end > max(0, position - 4) and line.words[end] in MARKS and not line.gaps[end]:
        end -= 1
    terminator, word = line.words[end], line.words[position]
    if end == 0 or len(terminator) > 1 or not ends_sentence(terminator):
        return False
    ends_a_quotation = end < position - 1  # which a Japanese sentence goes on from
    if (terminator.isascii() or ends_a_quotation) and not line.gaps[position]:
        return False
    if terminator == "." and line.kinds.get(end - 1) is Kind.NUMBER and len(line.words[end - 1]) <= 2:
        numbers_an_item = end == 1
        if ordinal_periods or numbers_an_item:
            return False
    if position in line.kinds or word in _OPENERS:
        return True
    if word in MARKS:
        return position + 1 < len(line.words) and first_letter_case(line.words[position + 1]) != "lower"
    return any(map(str.isalnum, word)) and (first_letter_case(word) != "lower" or not terminator.isascii())
