"""A corpus as a table: TSV, CSV, or a spreadsheet's "Unicode text"."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.corpora.cells import Row, csv_rows, tsv_rows
from moses_ext.text.corpora.headers import check_first_pair, find_header, names_both
from moses_ext.text.corpora.pairs import Pair
from moses_ext.text.limits import MAX_MEMORY_FILE_BYTES
from moses_ext.text.reading import format_suffix, open_whole

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_DELIMITER_LINE = re.compile(r'"?sep=([,;\t|])"?', re.IGNORECASE)  # Excel's way to state it
_SAMPLED_ROWS = 200


def tsv_pairs(path: Path, src_lang: str, tgt_lang: str) -> Iterator[Pair]:
    rows = tsv_rows(_lines(path), path)
    if rows and all(len(row.cells) == 1 for row in rows):
        raise InputError(f"{path} has no tabs. If commas or semicolons part its columns, name it .csv.")
    return _pairs(rows, "\t", (src_lang, tgt_lang), path)


def csv_pairs(path: Path, src_lang: str, tgt_lang: str) -> Iterator[Pair]:
    return _pairs(*_csv_rows(path, (src_lang, tgt_lang)), (src_lang, tgt_lang), path)


def glossary_pairs(path: Path, src_lang: str, tgt_lang: str) -> Iterator[Pair]:
    """A row may lack its target, and the columns after the first two hold remarks unless a header says otherwise."""
    languages = src_lang, tgt_lang
    rows, delimiter = (
        _csv_rows(path, languages) if format_suffix(path) == ".csv" else (tsv_rows(_lines(path), path), "\t")
    )
    if len(rows) > 1 and all(len(row.cells) == 1 and re.search("[,;=]", row.cells[0]) for row in rows):
        raise InputError(
            f"{path} has no {_DELIMITERS[delimiter]}. If commas or semicolons part its columns, name it .csv."
        )
    width = max([2, *(len(row.cells) for row in rows)])
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    if not names_both(rows, languages):
        if rows:
            _drop_empty_margin(rows)
        rows = [Row(row.line, [*row.cells, ""][:2]) for row in rows]
    return (pair for pair in _pairs(rows, delimiter, languages, path) if pair.source or pair.target)


def _csv_rows(path: Path, languages: tuple[str, str]) -> tuple[list[Row], str]:
    """With the delimiter."""
    lines = _lines(path)
    if lines and (stated := _DELIMITER_LINE.match(lines[0])):
        delimiter, lines[0] = stated[1], ""
    else:
        delimiter = _delimiter(lines, languages, path)
    rows = tsv_rows(lines, path) if delimiter == "\t" else list(csv_rows(lines, delimiter, path))
    return rows, delimiter


def _lines(path: Path) -> list[str]:
    with open_whole(path, MAX_MEMORY_FILE_BYTES) as file:
        is_unicode_text = file.head().startswith((BOM_UTF16_LE, BOM_UTF16_BE))
        return list(file.lines("UTF-16" if is_unicode_text else "UTF-8"))


def _delimiter(lines: Sequence[str], languages: tuple[str, str], path: Path) -> str:
    """The one that gives a header or, failing that, the most rows of two cells."""
    pair_counts = {}
    for delimiter in _DELIMITERS:
        sample: list[Row] = []
        with suppress(InputError):  # quotes need not pair up under the wrong delimiter
            sample.extend(islice(csv_rows(lines, delimiter, path), _SAMPLED_ROWS))
        if names_both(sample, languages):
            return delimiter
        pair_counts[delimiter] = sum(row.is_pair() for row in sample)
    best, second = sorted(pair_counts, key=lambda delimiter: -pair_counts[delimiter])[:2]
    if pair_counts[best] == pair_counts[second] > 0:
        raise InputError(
            f"{path}: either {_DELIMITERS[best]} or {_DELIMITERS[second]} could part its columns. "
            f"Start it with a header row, such as {second.join(languages)}"
        )
    return best


def _pairs(rows: list[Row], delimiter: str, languages: tuple[str, str], path: Path) -> Iterator[Pair]:
    """From the columns that a header names, or else from the only two."""
    if not rows:
        return
    _drop_empty_margin(rows)
    if header := find_header(rows, languages, path):
        headings = rows[header.row].cells
        source, target, width = header.source, header.target, len(headings)
        rows = [row for row in rows[header.row :] if row.cells != headings]  # joined files repeat it
    else:
        source, target, width = 0, 1, 2
        check_first_pair(Row(rows[0].line, rows[0].cells[:width]), languages, path)
    for line, cells in rows:
        is_cut = len(cells) < width and cells[-1].startswith('"') and cells[-1].count('"') == 1
        if is_cut or len(cells) <= max(source, target) or any(cells[width:]):
            raise InputError(
                f"{path}, line {line}: expected {width} columns with {_DELIMITERS[delimiter]} between, found "
                f"{len(cells)}. A cell that holds {_DELIMITERS[delimiter]} or line breaks needs a spreadsheet's "
                f"quotes, and a file of more than two columns needs a header row that names {' and '.join(languages)}."
            )
        yield Pair(cells[source], cells[target], line)


def _drop_empty_margin(rows: list[Row]) -> None:
    """A table need not start in a spreadsheet's first column."""
    if rows[0].cells[0]:
        return
    margin = min(next((column for column, cell in enumerate(row.cells) if cell), 0) for row in rows)
    for row in rows:
        del row.cells[:margin]
