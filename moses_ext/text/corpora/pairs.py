"""Sentence pairs, with the places that they were read from."""

import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from moses_ext.errors import InputError
from moses_ext.text.languages import has_subtags, same_code
from moses_ext.util.progress import log

_LAYOUT = re.compile("[ \t-\r\x1c-\x1e\x85\u2028\u2029]+")


class OtherLanguages(InputError):
    """A sound file that is not in the languages asked for."""


def warn_of_other_region(language: str, chosen: Iterable[str], where: object) -> None:
    """For a file that has `zh-CN` where `zh-TW` was asked for."""
    others = [code for code in chosen if has_subtags(code) and not same_code(code, language)]
    if others and has_subtags(language):
        log.warning("%s has no text in %s, and is read in %s instead.", where, language, " and ".join(others))


def on_one_line(text: str) -> str:
    """Line breaks and indents are only layout. No-break and ideographic spaces are how a language is written."""
    return _LAYOUT.sub(" ", text).strip()


class Wording(NamedTuple):
    """A pair exactly as its file has it, with line breaks and spaces."""

    source: str
    target: str
    context: str = ""
    things: int | None = None
    """For a plural form, a number of things that takes it."""


class Pair(NamedTuple):
    source: str
    target: str
    number: int
    """Of its line or unit in the file, from 1."""
    wordings: tuple[Wording, ...] = ()
    """Empty if the two sides say it all."""

    @classmethod
    def of(cls, number: int, first: Wording, *other_forms: Wording) -> "Pair":
        source, target = on_one_line(first.source), on_one_line(first.target)
        is_plain = first == Wording(source, target) and not other_forms
        return cls(source, target, number, () if is_plain else (first, *other_forms))


@dataclass(frozen=True)
class Places:
    """Where each pair of a file stands, for messages."""

    file: str
    counted: str
    """What the numbers count: "line" or "unit"."""
    numbers: Sequence[int]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, row: int) -> str:
        return f"{self.file}, {self.counted} {self.numbers[row]}"


@dataclass(frozen=True)
class FilePairs:
    source: list[str]
    target: list[str]
    places: Places
    wordings: Mapping[int, Sequence[Wording]] = field(default_factory=dict)
    """By row, for the pairs that have any."""

    @classmethod
    def of(cls, pairs: Iterable[Pair], file: object, counted: str) -> "FilePairs":
        source, target, numbers = [], [], array("q")
        wordings = {}
        for row, pair in enumerate(pairs):
            source.append(pair.source)
            target.append(pair.target)
            numbers.append(pair.number)
            if pair.wordings:
                wordings[row] = pair.wordings
        return cls(source, target, Places(str(file), counted, numbers), wordings)

    def wordings_of(self, row: int) -> Sequence[Wording]:
        """Empty for a pair with an empty side."""
        if not (self.source[row].strip() and self.target[row].strip()):
            return ()
        return self.wordings.get(row) or [Wording(self.source[row], self.target[row])]

    def reversed(self) -> "FilePairs":
        wordings = {row: [Wording(first.target, first.source)] for row, (first, *_) in self.wordings.items()}
        return FilePairs(self.target, self.source, self.places, wordings)
