"""The rows of a TSV or CSV file, with quotes read as its writer meant them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from moses_ext.errors import InputError
from moses_ext.text.corpora.pairs import on_one_line

_QUOTED = r'"(?:[^"]++|"")*+"'
_QUOTED_CELL = re.compile(_QUOTED)
_QUOTED_CELL_OR_STRAY_QUOTE = re.compile(rf'(?<![^\t\n]){_QUOTED}(?![^\t\n])|"')
_NEEDS_QUOTES = re.compile(r'[,;"\t\n]')
_UNQUOTED_WORD = re.compile(r"[^\W\d]")


class Row(NamedTuple):
    line: int
    """The one on which it starts."""
    cells: list[str]

    def is_pair(self) -> bool:
        return sum(map(bool, self.cells)) == 2


def csv_rows(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[Row]:
    """The rows that are not empty."""
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            row = Row(line, [on_one_line(cell) if "\n" in cell or "\t" in cell else cell.strip() for cell in cells])
            line = reader.line_num + 1
            if any(row.cells):
                yield row
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: this row cannot be read ({error}). A cell that starts with a quote must end with "
            "one, and quotes inside it are doubled."
        ) from None


def tsv_rows(lines: Sequence[str], path: Path) -> list[Row]:
    """The rows that are not empty. In a TSV that no spreadsheet wrote, quotes are part of the sentences."""
    if _is_quoted_as_by_a_spreadsheet("\n".join(lines)):
        return list(csv_rows(lines, "\t", path))
    return [
        Row(number, list(map(_plain_cell, line.split("\t")))) for number, line in enumerate(lines, 1) if line.strip()
    ]


def _is_quoted_as_by_a_spreadsheet(text: str) -> bool:
    """A spreadsheet leaves no quote outside a quoted cell. It quotes the cells that need it, or else all text."""
    has_quotes = has_need = False
    for match in _QUOTED_CELL_OR_STRAY_QUOTE.finditer(text):
        cell = match[0]
        spans_rows = "\t" in cell and "\n" in cell
        if cell == '"' or spans_rows:
            return False
        has_quotes = True
        has_need = has_need or bool(_NEEDS_QUOTES.search(cell[1:-1]))
    if has_need or not has_quotes:
        return has_need
    below_first_row = text.partition("\n")[2] or text
    return '"' in below_first_row and not _UNQUOTED_WORD.search(_QUOTED_CELL.sub("", below_first_row))


def _plain_cell(cell: str) -> str:
    if '""' in cell and _QUOTED_CELL.fullmatch(cell):
        cell = cell[1:-1].replace('""', '"')
    return cell.strip()
