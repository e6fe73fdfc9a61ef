"""A PO file's entries with their places in its text, so that one can be changed and all else stay as it is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from polib import escape

from moses_ext.text.corpora.po_syntax import COMMENT, Statement

_WIDTH = 77
_UP_TO_A_BREAK = re.compile(r"[^\n]*\n|[^\n]+")
_UP_TO_A_SPACE = re.compile(r"[^ ]* +|[^ ]+")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass
class PoEntry:
    comments: list[Statement] = field(default_factory=list)
    keys: list[Statement] = field(default_factory=list)
    translations: list[Statement] = field(default_factory=list)

    def text_of(self, keyword: str) -> str | None:
        return next((own.text for own in (*self.keys, *self.translations) if own.keyword == keyword), None)

    @property
    def line(self) -> int:
        return self.keys[0].line

    @property
    def is_header(self) -> bool:
        return self.text_of("msgid") == "" and self.text_of("msgctxt") is None

    @property
    def flags(self) -> list[str]:
        return [flag.strip() for comment in self._flag_comments for flag in comment.text[2:].split(",") if flag.strip()]

    @property
    def _flag_comments(self) -> list[Statement]:
        return [comment for comment in self.comments if comment.text.startswith("#,")]

    def with_fuzzy(self, is_fuzzy: bool) -> list[Edit]:
        if is_fuzzy == ("fuzzy" in self.flags):
            return []
        flags = ["fuzzy", *self.flags] if is_fuzzy else [flag for flag in self.flags if flag != "fuzzy"]
        # The flags come last of the comments, except for those that quote an earlier msgid.
        place = next((own for own in self.comments if own.text.startswith(("#,", "#|"))), self.keys[0]).start
        removals = [Edit(comment.start, comment.end + 1, "") for comment in self._flag_comments]
        return [Edit(place, place, f"#, {', '.join(flags)}\n" if flags else ""), *removals]

    def with_translations(self, texts: Sequence[str]) -> Edit:
        is_plural = self.text_of("msgid_plural") is not None
        keywords = [f"msgstr[{form}]" if is_plural else "msgstr" for form in range(len(texts))]
        return Edit(self.translations[0].start, self.translations[-1].end, "\n".join(map(written, keywords, texts)))


def entries_of(statements: Iterable[Statement]) -> Iterator[PoEntry]:
    entry = PoEntry()
    for statement in statements:
        is_translation = statement.keyword.startswith("msgstr")
        if entry.translations and not is_translation:
            yield entry
            entry = PoEntry()
        if is_translation:
            entry.translations.append(statement)
        elif statement.keyword != COMMENT:
            entry.keys.append(statement)
        elif statement.text.startswith("#~"):  # an obsolete entry takes the comments above it along
            entry.comments.clear()
        else:
            entry.comments.append(statement)
    if entry.translations:
        yield entry


def written(keyword: str, text: str) -> str:
    """Wrapped as gettext's own tools do it."""
    lines = []
    for part in _UP_TO_A_BREAK.findall(text):
        lines.append("")
        for word in map(escape, _UP_TO_A_SPACE.findall(part)):
            if lines[-1] and len(lines[-1]) + len(word) > _WIDTH:
                lines.append("")
            lines[-1] += word
    if len(lines) > 1 or not lines or len(keyword) + len(lines[0]) >= _WIDTH:
        lines.insert(0, "")
    return f"{keyword} " + "\n".join(f'"{line}"' for line in lines)


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[position:start], new]
        position = end
    return "".join(pieces) + text[position:]
