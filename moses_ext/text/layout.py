"""A text of several lines or columns, as the pieces to translate and the white space to put back around them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from moses_ext.text.learned.breaks import is_unspaced
from moses_ext.text.learned.literals import LITERAL
from moses_ext.text.splitting import SENTENCE_ENDS

_LINE_OR_COLUMN_GAP = re.compile(r"((?<!\s)(?=[^\S\r\n]*+[\r\n]| {3})\s++)")
_LIST_MARK = re.compile(r"(?:[-*+•]|\d+[.)]|--?\w\S*)(?:\s|$)")
_ENDS_OF_A_PIECE = SENTENCE_ENDS | {":", "：", ">"}
_SHORTEST_WRAPPED = 40
_PAUSES = "、。，；"
_WORTH_OF_A_PAUSE = 8  # characters of imbalance


@dataclass(frozen=True)
class _Piece:
    lines: list[str]
    breaks: list[str]
    """The white space between its lines."""
    after: str


class Layout:
    """A sentence that was wrapped over several lines is one piece, and its translation gets as many lines."""

    def __init__(self, text: str) -> None:
        content = text.strip()
        self._before = text[: len(text) - len(text.lstrip())]
        parts = [*_LINE_OR_COLUMN_GAP.split(content), text[len(self._before) + len(content) :]] if content else []
        self._pieces: list[_Piece] = []
        for line, after in zip(parts[::2], parts[1::2], strict=True):
            if self._pieces and _goes_on(self._pieces[-1], line):
                last = self._pieces.pop()
                self._pieces.append(_Piece([*last.lines, line], [*last.breaks, last.after], after))
            else:
                self._pieces.append(_Piece([line], [], after))

    @cached_property
    def pieces(self) -> list[str]:
        return [_unwrapped(piece.lines) for piece in self._pieces]

    def filled(self, translations: Sequence[str]) -> str:
        pairs = zip(self._pieces, translations, strict=True)
        return self._before + "".join(_wrapped(text, piece) + piece.after for piece, text in pairs)


def _goes_on(piece: _Piece, line: str) -> bool:
    last = piece.lines[-1]
    if piece.after.count("\n") != 1 or last[-1] in _ENDS_OF_A_PIECE or _LIST_MARK.match(line):
        return False
    return line[0].islower() or (len(last) >= _SHORTEST_WRAPPED and line[0] != "<")


def _unwrapped(lines: Sequence[str]) -> str:
    gaps = ["" if is_unspaced(left[-1]) and is_unspaced(right[0]) else " " for left, right in pairwise(lines)]
    return "".join(line + gap for line, gap in zip(lines, [*gaps, ""], strict=True))


def _wrapped(text: str, piece: _Piece) -> str:
    """Broken where the source was, in proportion. A text with too few places for that has fewer lines."""
    if not piece.breaks:
        return text
    places = list(_places_to_break(text))
    scale = len(text) / sum(map(len, piece.lines))
    lines, start, first = [], 0, 0
    for number, (end, gap) in enumerate(zip(accumulate(map(len, piece.lines)), piece.breaks, strict=False)):
        if first == len(places):
            break
        # Each later break needs a place of its own.
        last = max(len(places) - (len(piece.breaks) - number), first)
        ideal = end * scale
        nearest = min(max(bisect_left(places, ideal), first), last)
        nearby = range(max(nearest - _WORTH_OF_A_PAUSE, first), min(nearest + _WORTH_OF_A_PAUSE, last) + 1)
        costs = {at: abs(places[at] - ideal) - _WORTH_OF_A_PAUSE * (text[places[at] - 1] in _PAUSES) for at in nearby}
        best = min(costs, key=costs.__getitem__)
        lines.append(text[start : places[best]].strip(" ") + gap)
        start, first = places[best], best + 1
    return "".join(lines) + text[start:].lstrip(" ")


def _places_to_break(text: str) -> Iterator[int]:
    in_literals = {place for literal in LITERAL.finditer(text) for place in range(literal.start() + 1, literal.end())}
    for place, (left, right) in enumerate(pairwise(text), 1):
        is_unspaced_break = (is_unspaced(left) or left in _PAUSES) and is_unspaced(right)
        if place not in in_literals and ((right == " " and left != " ") or is_unspaced_break):
            yield place
