"""A corpus as a table with tabs between its columns."""

import re
from collections.abc import Iterator
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.corpora.pairs import Pair
from moses_ext.text.languages import matching_codes
from moses_ext.text.reading import iter_lines
from moses_ext.util.progress import log

_SOURCE_HEADINGS = frozenset(["source", "src", "original", "source text"])
_TARGET_HEADINGS = frozenset(["target", "tgt", "trg", "translation", "target text"])
_ROWS_SEARCHED_FOR_HEADER = 6  # a title may stand above it
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def tsv_pairs(path: Path, src_lang: str, tgt_lang: str) -> Iterator[Pair]:
    """The (source, target) of each row: from the columns that a header names, or else from the only two."""
    rows = [(number, line.split("\t")) for number, line in enumerate(iter_lines(path), 1) if line.strip()]
    if not rows:
        return
    # A sentence may itself stand in quotes, so they count as a spreadsheet's only on firmer evidence.
    all_quoted = all(_QUOTED.fullmatch(cell) for _, row in rows for cell in row if cell)

    def text(cell: str) -> str:
        quoted = (all_quoted or '""' in cell) and _QUOTED.fullmatch(cell)
        if quoted:
            cell = cell[1:-1].replace('""', '"')
        return cell.strip()

    source, target, width = 0, 1, 2
    for index, (_, row) in enumerate(rows[:_ROWS_SEARCHED_FOR_HEADER]):
        headings = [text(cell) for cell in row]
        first = _column(headings, src_lang, _SOURCE_HEADINGS)
        second = _column(headings, tgt_lang, _TARGET_HEADINGS)
        if first is not None and second is not None and first != second:
            source, target, width = first, second, len(headings)
            rows = rows[index + 1 :]
            break
    else:
        number, row = rows[0]
        _warn_of_half_a_header(path, number, [text(cell) for cell in row], src_lang, tgt_lang)
    for number, row in rows:
        if len(row) == 1 and all(len(other) == 1 for _, other in rows):
            raise InputError(f"{path} has no tabs. Save it with tabs between the columns, not commas or semicolons.")
        if len(row) <= max(source, target) or any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{path}, line {number}: expected {width} columns with tabs between, found {len(row)}. "
                "A cell cannot hold a tab or a line break, and a file of more than two columns needs a header row "
                f"that names {src_lang} and {tgt_lang}."
            )
        yield Pair(text(row[source]), text(row[target]), number)


def _warn_of_half_a_header(path: Path, number: int, cells: list[str], src_lang: str, tgt_lang: str) -> None:
    """Only a warning, since "English" or "Source" may well be a sentence of the corpus."""
    named = [_column(cells, src_lang, _SOURCE_HEADINGS), _column(cells, tgt_lang, _TARGET_HEADINGS)]
    if len(cells) == 2 and named.count(None) == 1:
        log.warning(
            "%s, line %d looks like a header, but names no column for %s. The columns are read as %s, then %s.",
            path,
            number,
            src_lang if named[0] is None else tgt_lang,
            src_lang,
            tgt_lang,
        )


def _column(headings: list[str], language: str, roles: frozenset[str]) -> int | None:
    matching = matching_codes(language, headings) or [cell for cell in headings if cell.lower() in roles]
    return headings.index(matching[0]) if matching else None
