"""From a line of text to its words, numbers, literals and tags."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, chain, repeat
from typing import Any

from moses_ext.text.escaping import escape
from moses_ext.text.learned.cutting import Cutter
from moses_ext.text.learned.lines import Kind, Line, Span
from moses_ext.text.learned.literals import LITERAL, MAY_HOLD_LITERAL, entity_character, is_tag, tag_name
from moses_ext.text.learned.messages import Message, find_messages
from moses_ext.text.learned.numbers import NARROW_SPACES
from moses_ext.text.learned.word_rules import WordRules

INNER_SPACE = "␣"
"""Stands for white space in the token of a literal, since a token cannot hold any."""
_DIRECTION_MARKS = "\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069"
# A terminal's colour codes, controls, soft hyphens, byte order marks, non-characters, and direction marks
# inside a word. ZWJ and ZWNJ are spelling.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]{0,30}[mK]|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u2060\ufeff\ufdd0-\ufdef\ufffe\uffff]"
    rf"|(?<=\w)[{_DIRECTION_MARKS}]+(?=\w)"
)
_LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1f\x85\u2028\u2029]+")
_GAP = re.compile(rf"([\s\u200b{_DIRECTION_MARKS}]+)")
_WHITE_SPACE = re.compile(r"\s+")
_NO_KINDS: dict[int, Kind] = {}  # most lines of a corpus share it

Piece = tuple[str, Kind | None]
"""A stretch of a line: a literal, a number with spaces in it, or text that is still to be cut."""


def clean(line: str) -> str:
    """In NFC, without controls, and with a space for anything that could end a line."""
    if not line.isprintable():
        line = _LINE_BREAKS.sub(" ", _INVISIBLE.sub("", line))
    return unicodedata.normalize("NFC", line)


@dataclass
class Extras:
    """What a translation needs of its source beyond the line's words."""

    messages: dict[str, Message] = field(default_factory=dict)
    """By their text, which is one literal of the line."""
    entities: dict[str, str] = field(default_factory=dict)
    """How the line spells the characters that it has as entities."""


class Scanner:
    def __init__(self, rules: WordRules, vocabulary: Collection[str] = ()) -> None:
        self.rules, self.cutter = rules, Cutter(rules, vocabulary)
        spaces = NARROW_SPACES + " " if rules.spaced_numbers else NARROW_SPACES
        self._spaced_number = re.compile(rf"((?<![\w.,])[1-9]\d{{0,2}}(?:[{spaces}]\d{{3}}){{1,6}}(?:[.,]\d+)?(?!\d))")

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_scanner, (self.rules,)

    def scan(self, text: str, extras: Extras | None = None, hash_counts: bool = False) -> Line:
        """`text` is clean. With `extras`, they are filled in, and an ICU message is one literal.

        Without, as for a corpus, the text of a message's branches counts among the line's words.
        `hash_counts` says that # stands for a number, as it does in a branch of a plural.
        """
        if self._is_plain(text, hash_counts):
            return self._plain_line(text.split(" "))
        builder = _LineBuilder(self.cutter)
        pieces = list(self._pieces(text, extras, hash_counts))
        partners = _tag_partners(pieces) if len(pieces) > 2 else {}
        for index, (piece, kind) in enumerate(pieces):
            if index in partners:
                builder.add_tag(piece, is_opening=index < partners[index])
            elif kind:
                builder.add_fixed(piece, kind)
            else:
                builder.add_text(piece, text_follows=index + 1 < len(pieces))
        return builder.line()

    def _is_plain(self, text: str, hash_counts: bool) -> bool:
        """Whether it is only chunks between single spaces, as most lines of a corpus are."""
        if hash_counts or not text.isprintable() or "  " in f" {text} " or MAY_HOLD_LITERAL(text):
            return False
        return not (self.rules.spaced_numbers and self._spaced_number.search(text))

    def _plain_line(self, chunks: list[str]) -> Line:
        """What `_LineBuilder` would give, only sooner."""
        text_follows = chain(repeat(True, len(chunks) - 1), [False])
        words, tokens, numbers, inner_gaps = zip(*map(self.cutter.cut, chunks, text_follows), strict=True)
        kinds = _NO_KINDS
        if any(numbers):
            starts = accumulate(map(len, words), initial=0)
            kinds = {start + at: Kind.NUMBER for start, own in zip(starts, numbers, strict=False) for at in own}
        gaps = ["", *inner_gaps[0]]
        for own in inner_gaps[1:]:
            gaps.append(" ")
            gaps += own
        return Line(tuple(chain.from_iterable(words)), tuple(chain.from_iterable(tokens)), tuple(gaps), kinds)

    def _pieces(self, text: str, extras: Extras | None, hash_counts: bool) -> Iterator[Piece]:
        position = 0
        for message in find_messages(text):
            yield from self._plain_pieces(text[position : message.start], extras, hash_counts)
            position = message.end
            if extras is not None:
                extras.messages[text[message.start : position]] = message
                yield text[message.start : position], Kind.LITERAL
                continue
            for syntax, branch in zip(message.syntax, [*message.branches, ""], strict=True):
                yield syntax, Kind.LITERAL
                yield from self._pieces(branch, None, hash_counts or message.counts)
        yield from self._plain_pieces(text[position:], extras, hash_counts)

    def _plain_pieces(self, text: str, extras: Extras | None, hash_counts: bool) -> Iterator[Piece]:
        pending, position = "", 0
        for match in LITERAL.finditer(text) if MAY_HOLD_LITERAL(text) else ():
            pending += text[position : match.start()]
            position = match.end()
            if character := entity_character(match[0]):
                pending += character
                if extras is not None:
                    extras.entities[character] = match[0]
            else:
                yield from self._around_numbers(pending, hash_counts)
                yield match[0], Kind.LITERAL
                pending = ""
        yield from self._around_numbers(pending + text[position:], hash_counts)

    def _around_numbers(self, text: str, hash_counts: bool) -> Iterator[Piece]:
        if hash_counts:
            parts = re.split("(#)", text)
        elif self.rules.spaced_numbers or not text.isprintable():
            parts = self._spaced_number.split(text)
        else:
            parts = [text]
        for index, part in enumerate(parts):
            if part:
                yield part, Kind.NUMBER if index % 2 else None


@lru_cache(2)
def _shared_scanner(rules: WordRules) -> Scanner:
    """A worker process keeps what it has cut from one batch of lines to the next."""
    return Scanner(rules)


def _tag_partners(pieces: list[Piece]) -> dict[int, int]:
    """The tags that enclose something and nest well, each with its partner. Any other tag is a literal."""
    partners: dict[int, int] = {}
    unclosed: list[tuple[str, int]] = []
    open_names: dict[str, int] = {}
    last_content = -1
    for index, (piece, kind) in enumerate(pieces):
        if kind is not Kind.LITERAL or not is_tag(piece) or piece.endswith("/>"):
            if kind or _GAP.sub("", piece):
                last_content = index
            continue
        name = tag_name(piece)
        if not piece.startswith("</"):
            unclosed.append((name, index))
            open_names[name] = open_names.get(name, 0) + 1
            continue
        while open_names.get(name):
            opened, opening = unclosed.pop()
            open_names[opened] -= 1
            if opened == name:
                if last_content > opening:
                    partners |= {opening: index, index: opening}
                break
        if index not in partners:
            last_content = index
    return partners


class _LineBuilder:
    def __init__(self, cutter: Cutter) -> None:
        self._cut = cutter.cut
        self._words: list[str] = []
        self._tokens: list[str] = []
        self._gaps: list[str] = []
        self._kinds: dict[int, Kind] = {}
        self._spans: list[Span] = []
        self._unclosed: list[int] = []
        self._gap = ""

    def add_text(self, text: str, text_follows: bool) -> None:
        parts = _GAP.split(text)
        gap, last = self._gap, len(parts) - 1 if parts[-1] else len(parts) - 3
        for index in range(0, len(parts), 2):
            if index:
                gap = parts[index - 1] if len(parts[index - 1]) == 1 and not gap else _single(gap + parts[index - 1])
            if not parts[index]:
                continue
            cut = self._cut(parts[index], text_follows or index < last)
            for position in cut.numbers:
                self._kinds[len(self._words) + position] = Kind.NUMBER
            self._words += cut.words
            self._tokens += cut.tokens
            self._gaps.append(gap)
            self._gaps += cut.inner_gaps
            gap = ""
        self._gap = gap

    def add_fixed(self, text: str, kind: Kind) -> None:
        self._kinds[len(self._words)] = kind
        self._words.append(text)
        self._tokens.append(escape(_WHITE_SPACE.sub(INNER_SPACE, text)))
        self._gaps.append(self._gap)
        self._gap = ""

    def add_tag(self, tag: str, is_opening: bool) -> None:
        if is_opening:
            self._unclosed.append(len(self._spans))
            self._spans.append(Span(tag, "", len(self._words), 0))
        else:
            index = self._unclosed.pop()
            self._spans[index] = self._spans[index]._replace(closing=tag, end=len(self._words))

    def line(self) -> Line:
        return Line(
            tuple(self._words), tuple(self._tokens), tuple(self._gaps), self._kinds or _NO_KINDS, tuple(self._spans)
        )


def _single(gap: str) -> str:
    """Several plain spaces are an accident of typing. A tab is not."""
    return gap if "\t" in gap else re.sub(" +", " ", gap)
