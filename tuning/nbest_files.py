"""Reads Moses's and Marian's n-best files, and files of extra features with a line per entry."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tuning.errors import TuningError
from tuning.lines import numbered_lines
from tuning.nbest import ABSENT, NbestList, column_names, from_arrays

MAX_ENTRIES = 100_000
MAX_DENSE_FEATURES = 1_000
MAX_LIST_VALUES = 50_000_000
_LARGEST_VALUE = 1e30
_LABEL_ENDS = ("=", ":")
_SEGMENTATION = re.compile(r"(?<!\S)\|\d+-\d+\|(?!\S)")
# Marian's --alignment, hard or soft, and its --word-scores.
_WORD_LINKS = re.compile(r"[-+\d\s.,e]*")
_WORD_SCORES = re.compile(r"WordScores=(?:\s*+(?![^\s=]*=)\S+)*+")


class _Entry(NamedTuple):
    id: int
    line: int
    text: str
    features: str
    total: str


def read_nbest(
    path: Path | str, *, sentences: int | None = None, extra: Sequence[tuple[str, Path]] = ()
) -> Iterator[NbestList]:
    """Yield the lists of `id ||| text ||| features ||| total` lines; `-` is standard input.

    Ids run from 0 without gaps, up to `sentences` - 1 if that is given. Further fields are skipped. Each
    (name, file) of `extra` has a line of one or more numbers for every entry. Any value may be `absent`.
    """
    path = Path(path)
    extra_files = [_ExtraFile(name, Path(file), path) for name, file in extra]
    first_dense: set[str] | None = None
    count = last_line = 0
    for id, group in groupby(_entries(path), key=lambda entry: entry.id):
        entries = list(islice(group, MAX_ENTRIES + 1))
        place, last_line = f"{path}, line {entries[0].line}", entries[-1].line
        if sentences is not None and id >= sentences:
            raise TuningError(
                f"{place}: id {id} does not fit the {sentences} references (ids count from 0). "
                "Give the references of the text that was decoded."
            )
        if id != count:
            raise TuningError(
                f"{place}: expected id {count}, found {id}. Ids must rise from 0 without gaps; "
                "give each run as a file of its own."
            )
        if len(entries) > MAX_ENTRIES:
            raise TuningError(f"{place}: this list has over {MAX_ENTRIES:,} entries. Use shorter lists.")
        nbest_list = _parse_list(path, entries)
        dense = set(nbest_list.names) - nbest_list.sparse
        if first_dense is None:
            first_dense = dense
        _check_same_features(place, dense, first_dense)
        for extra_file in extra_files:
            nbest_list = extra_file.extend(nbest_list)
        count += 1
        yield nbest_list
    if sentences is not None and count < sentences:
        raise TuningError(
            f"{path}, line {last_line}: the file ends after {count} lists, but there are {sentences} "
            "references. It is cut short, or belongs to another text."
        )
    for extra_file in extra_files:
        extra_file.check_finished()


def _fields(line: str) -> list[str]:
    """Without what Marian puts between the text and the features."""
    fields = line.split("|||")
    if len(fields) > 4 and "=" in fields[3] and _WORD_LINKS.fullmatch(fields[2]):
        del fields[2]
    if len(fields) > 3 and "WordScores=" in fields[2]:
        fields[2] = _WORD_SCORES.sub("", fields[2])
        if not fields[2].strip():
            del fields[2]
    return fields


def _entries(path: Path) -> Iterator[_Entry]:
    for number, line in numbered_lines(path):
        fields = _fields(line)
        id = fields[0].strip()
        if len(fields) < 4 or not id.isdecimal() or len(id) > 18:
            raise TuningError(
                f"{path}, line {number}: expected 'id ||| text ||| features ||| total', found "
                f"{line[:60]!r}. The line is cut short, or this is not an n-best file."
            )
        if fields[1].startswith("\xa0"):
            raise TuningError(f"{path}, line {number}: a no-break space follows |||. Replace them by plain spaces.")
        text = _SEGMENTATION.sub("", fields[1]) if "|" in fields[1] else fields[1]
        text = text.strip(" \t")
        if "  " in text or "\t" in text:
            text = re.sub("[ \t]+", " ", text)
        yield _Entry(int(id), number, text, fields[2], fields[3])


def _numbers(path: Path, lines: Sequence[int], columns: Sequence[Sequence[str]]) -> np.ndarray:
    """float64[lines, columns], with NaN for what is absent. Values are read one by one only if some is no number."""
    with suppress(ValueError):
        values = np.array(columns, np.float64).reshape(len(columns), len(lines)).T
        if (np.abs(values) < _LARGEST_VALUE).all():
            return values
    return np.array([[_number(path, line, column[row]) for column in columns] for row, line in enumerate(lines)])


def _number(path: Path, line: int, text: str) -> float:
    if text.strip() == ABSENT:
        return np.nan
    with suppress(ValueError):
        if abs(float(text)) < _LARGEST_VALUE:
            return float(text)
    raise TuningError(
        f"{path}, line {line}: expected a finite number, found {text.strip()[:40]!r}. "
        "Mend the line, or the program that wrote it."
    )


def _parse_features(path: Path, entry: _Entry) -> tuple[dict[str, str], set[str]]:
    """Each column's value, and the sparse columns: as in Moses, those whose label has an underscore."""
    place = f"{path}, line {entry.line}"
    labelled: list[tuple[str, list[str]]] = []
    for token in entry.features.split():
        if token.endswith(_LABEL_ENDS):
            labelled.append((token[:-1], []))
        elif "=" in token:
            label, _, value = token.rpartition("=")
            labelled.append((label, [value]))
        elif labelled:
            labelled[-1][1].append(token)
        else:
            labelled.append(("Feature", [token]))
    columns: dict[str, str] = {}
    for label, values in labelled:
        names = column_names(label, len(values))
        if not names or any(name in columns for name in names):
            problem = "is given twice" if names else "has no value"
            raise TuningError(f"{place}: feature {label} {problem}. Mend the line.")
        columns.update(zip(names, values, strict=True))
    sparse = {label for label, values in labelled if "_" in label and len(values) == 1}
    if len(columns) - len(sparse) > MAX_DENSE_FEATURES:
        raise TuningError(f"{place}: over {MAX_DENSE_FEATURES:,} dense features. Leave some out.")
    return columns, sparse


def _parse_list(path: Path, entries: list[_Entry]) -> NbestList:
    first, sparse = _parse_features(path, entries[0])
    names = list(first)
    columns = _regular_columns(entries, len(names))
    if columns is None:
        dense, rows = first.keys() - sparse, []
        for entry in entries:
            row, row_sparse = _parse_features(path, entry)
            _check_same_features(f"{path}, line {entry.line}", row.keys() - row_sparse, dense)
            sparse |= row_sparse
            rows.append(row)
        names += sorted(sparse - first.keys())
        if len(names) * len(rows) > MAX_LIST_VALUES:
            raise TuningError(
                f"{path}, line {entries[0].line}: this list's entries times its features exceed "
                f"{MAX_LIST_VALUES:,}. Use shorter lists, or fewer sparse features."
            )
        columns = [[row.get(name, "0") for row in rows] for name in names]
    _, lines, texts, _, totals = zip(*entries, strict=True)
    values = _numbers(path, lines, [*columns, totals])
    return from_arrays(list(texts), values[:, :-1], values[:, -1].copy(), tuple(names), frozenset(sparse))


def _regular_columns(entries: list[_Entry], count: int) -> list[list[str]] | None:
    """The fast way, for a list whose lines all have the same labels in the same places."""
    layout = entries[0].features.split()
    tokens = " ".join([entry.features for entry in entries]).split()
    if not layout or not layout[0].endswith(_LABEL_ENDS) or len(tokens) != len(layout) * len(entries):
        return None
    columns = []
    for place, token in enumerate(layout):
        column = tokens[place :: len(layout)]
        if not token.endswith(_LABEL_ENDS):
            columns.append(column)
        elif column.count(token) < len(entries):
            return None
    if len(columns) != count or any("=" in column[0] for column in columns):
        return None
    return columns


def _check_same_features(place: str, names: set[str], expected: set[str]) -> None:
    if names != expected:
        raise TuningError(
            f"{place}: the features differ from earlier lines' in {' '.join(sorted(names ^ expected))}. "
            "Only sparse features, which have an underscore in their label, may come and go."
        )


class _ExtraFile:
    """Further columns, read in step with the n-best file."""

    def __init__(self, name: str, path: Path, nbest_path: Path) -> None:
        self.name, self.path, self.nbest_path = name, path, nbest_path
        self.lines = numbered_lines(path)
        self.width = self.entries = 0

    def extend(self, nbest_list: NbestList) -> NbestList:
        lines = [(number, line.split()) for number, line in islice(self.lines, len(nbest_list))]
        self.entries += len(lines)
        if len(lines) < len(nbest_list):
            raise TuningError(
                f"{self.path} ends after {self.entries} lines, but {self.nbest_path} has more entries. "
                "It needs one line per entry."
            )
        for number, row in lines:
            if not self.width:
                self.width = len(row)
            if len(row) != self.width:
                raise TuningError(
                    f"{self.path}, line {number}: {len(row)} values, but earlier lines have {self.width}."
                )
        numbers, rows = zip(*lines, strict=True)
        values = _numbers(self.path, numbers, list(zip(*rows, strict=True)))
        features = np.column_stack([nbest_list.features, values])
        names = nbest_list.names + column_names(self.name, self.width)
        return from_arrays(nbest_list.hypotheses, features, nbest_list.totals, names, nbest_list.sparse)

    def check_finished(self) -> None:
        if surplus := next(self.lines, None):
            raise TuningError(
                f"{self.path}, line {surplus[0]}: {self.nbest_path} has only {self.entries} entries. "
                "It needs one line per entry."
            )
