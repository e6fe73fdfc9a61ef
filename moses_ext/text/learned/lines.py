"""A line of text as it was read, and a word of a translation as it is being written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from moses_ext.text.codec import Spelled


class Kind(Enum):
    """Of a word whose text comes from the source, and is never translated."""

    NUMBER = "number"
    LITERAL = "literal"


class Span(NamedTuple):
    """A pair of tags around the words from `start` to before `end`."""

    opening: str
    closing: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Line:
    """Loses nothing of the text but controls: `words` are as written, and `gaps` are what stands before each."""

    words: Sequence[str]
    tokens: Sequence[str]
    """The words lowercased and escaped. Numbers and literals are still themselves."""
    gaps: Sequence[str]
    kinds: Mapping[int, Kind]
    spans: Sequence[Span] = ()
    """Outer ones first."""


@dataclass(slots=True)
class Word:
    token: str
    text: str
    sources: Sequence[int] = ()
    """The positions of the line's words that it translates."""
    kind: Kind | None = None
    copy_of: int | None = None
    """The position of the same word in the source, if it has one."""
    gap: str = ""
    """What stands before it."""
    spelled: Spelled | None = None


def words_of(line: Line) -> list[Word]:
    """The line as if it had just been written."""
    described = enumerate(zip(line.tokens, line.words, line.gaps, strict=True))
    return [Word(token, text, kind=line.kinds.get(position), gap=gap) for position, (token, text, gap) in described]
