"""Which columns of a table hold the two languages, by what its header calls them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from moses_ext.errors import InputError
from moses_ext.text.corpora.cells import Row
from moses_ext.text.languages import language_names, language_tag, matching_codes, same_language, subtag_named
from moses_ext.util.progress import log

_ROWS_SEARCHED = 10  # a title may stand above the header
_COLUMNS_SEARCHED = 1_000
_LONGEST_HEADING = 60
_ROLES = dict.fromkeys(["source", "src", "original"], 0) | dict.fromkeys(["target", "tgt", "trg", "translation"], 1)
_FILLERS = frozenset(["text", "sentence", "segment", "string", "language", "lang"])
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_BRACKETED = regex.compile(r"([^(\[（]*)(.*)", regex.DOTALL)


@dataclass(frozen=True)
class Header:
    row: int
    """Its index among the rows."""
    source: int
    target: int


@dataclass(frozen=True)
class _Heading:
    language: str | None = None
    role: int | None = None
    """0 for the source, 1 for the target."""


def find_header(rows: Sequence[Row], languages: tuple[str, str], path: Path) -> Header | None:
    """The first row that names a column for each language, unless what stands above it is already the corpus."""
    for index, row in enumerate(rows[:_ROWS_SEARCHED]):
        source, target = _columns(row, languages)
        if not _are_two(source, target):
            continue
        if row.is_pair() and any(above.is_pair() for above in rows[:index]):
            log.warning("%s, line %d looks like a header, but is read as a pair like those above it.", path, row.line)
            return None
        for language, columns in zip(languages, (source, target), strict=True):
            if len(columns) > 1:
                listed = " and ".join(repr(row.cells[column]) for column in columns[:2])
                raise InputError(
                    f"{path}, line {row.line}: the columns {listed} could each be {language}. "
                    "Give the language with its region, or rename the column that is not wanted."
                )
        return Header(index, source[0], target[0])
    return None


def names_both(rows: Sequence[Row], languages: tuple[str, str]) -> bool:
    """Whether one of the first rows could be a header."""
    return any(_are_two(*_columns(row, languages)) for row in rows[:_ROWS_SEARCHED])


def check_first_pair(row: Row, languages: tuple[str, str], path: Path) -> None:
    """For two columns without a header. "English" or "Source" may well be a sentence, or half a header."""
    columns = _columns(row, languages)
    named = [side for side in (0, 1) if columns[side]]
    if len(named) != 1 or len(columns[named[0]]) != 1:  # "German" beside "Deutsch" is a pair
        return
    side = named[0]
    problem = f"{path}, line {row.line} looks like a header, but names no column for {languages[1 - side]}."
    if columns[side] != [side]:
        raise InputError(
            f"{problem} Start the file with a row that holds {' and '.join(languages)} over their columns."
        )
    log.warning("%s The columns are read as %s, then %s.", problem, *languages)


def _are_two(source: list[int], target: list[int]) -> bool:
    return bool(source and target) and len({*source, *target}) > 1


def _columns(row: Row, languages: tuple[str, str]) -> list[list[int]]:
    """For each language, the columns that could hold it. A language's name outweighs "source" and "target"."""
    headings = [_heading(cell, languages) for cell in row.cells[:_COLUMNS_SEARCHED]]
    found = []
    for role, language in enumerate(languages):
        codes = matching_codes(language, [heading.language for heading in headings if heading.language])
        by_name = [column for column, heading in enumerate(headings) if heading.language in codes]
        by_role = [column for column, heading in enumerate(headings) if heading == _Heading(None, role)]
        by_both = [column for column in by_name if headings[column].role == role]
        found.append(by_both or by_name or by_role)
    return found


def _heading(cell: str, languages: tuple[str, str]) -> _Heading:
    """Of such cells as `de_DE`, `Deutsch`, `German (Germany)`, `Source (DE)` and `target_text`."""
    if len(cell) > _LONGEST_HEADING:
        return _Heading()
    parts = _BRACKETED.findall(unicodedata.normalize("NFC", cell).casefold())[0]
    words = [_WORD.findall(part) for part in parts]
    role = next((_ROLES[word] for word in words[0] + words[1] if word in _ROLES), None)
    name, remark = ([word for word in part if word not in _ROLES and word not in _FILLERS] for part in words)
    if not name:
        name, remark = remark, []
    if not name:
        return _Heading(None, role)
    language, remarked = _language(name, languages), _language(remark, languages)
    if language and (subtag := subtag_named(" ".join(remark))):
        return _Heading(f"{language}-{subtag}", role)
    if remarked and (not language or same_language(language, remarked)):
        return _Heading(remarked, role)
    return _Heading(language, role if language else None)


def _language(words: list[str], languages: tuple[str, str]) -> str | None:
    name = " ".join(words)
    for language in languages:
        if name in language_names(language, languages):
            return (language_tag(language) or language).partition("-")[0]
    is_code = all(subtag_named(word) == word for word in words[1:])
    return language_tag("-".join(words) if is_code else name)
