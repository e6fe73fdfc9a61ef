"""Many scanned lines as one array of numbers, which takes a small part of the memory that their objects would."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.text.learned.lines import Kind, Line, Span
from moses_ext.text.numbered import NumberedText
from moses_ext.util.ragged import Integers, has_any, row_numbers, starts_of, take_rows


class Form(NamedTuple):
    """What a line has at one position."""

    word: str
    token: str
    gap: str
    kind: Kind | None


_LINE_END = Form("", "", "", None)


@dataclass(frozen=True, eq=False)
class ScannedText:
    """A place is a position in `numbers`, where each line is followed by a 0."""

    forms: Sequence[Form]
    numbers: NDArray[np.int32]
    starts: Integers
    spans: Mapping[int, Sequence[Span]]
    """By row, for the lines that have any."""

    @classmethod
    def of(cls, lines: Iterable[Line]) -> "ScannedText":
        known = _numbering()
        flat, spans = array("i"), {}
        for row, line in enumerate(lines):
            kinds = map(line.kinds.get, range(len(line.words)))
            flat.extend(map(known.__getitem__, zip(line.words, line.tokens, line.gaps, kinds, strict=True)))
            flat.append(0)
            if line.spans:
                spans[row] = line.spans
        numbers = np.frombuffer(flat, np.int32)
        return cls(list(map(Form._make, known)), numbers, np.append(0, np.flatnonzero(numbers == 0) + 1), spans)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> Line:
        numbers = self.numbers[self.starts[row] : self.starts[row + 1]].tolist()
        words, tokens, gaps, kinds = zip(*map(self.forms.__getitem__, numbers), strict=True)
        fixed = {position: kind for position, kind in enumerate(kinds) if kind}
        return Line(words[:-1], tokens[:-1], gaps[:-1], fixed, self.spans.get(row, ()))

    def __iter__(self) -> Iterator[Line]:
        return map(self.__getitem__, range(len(self)))

    def select(self, rows: ArrayLike) -> "ScannedText":
        """The lines that indices or a mask pick."""
        old_rows = enumerate(row_numbers(rows).tolist() if self.spans else ())
        spans = {row: self.spans[old] for row, old in old_rows if old in self.spans}
        return ScannedText(self.forms, *take_rows(self.numbers, self.starts, rows), spans)

    def by_form(self, test: Callable[[Form], object]) -> NDArray[np.bool_]:
        return np.fromiter(map(test, self.forms), bool, len(self.forms))

    def lines_with(self, is_wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each line, whether it has one of some forms."""
        return has_any(is_wanted[self.numbers], self.starts)

    def places_of(self, test: Callable[[Form], object]) -> NDArray[np.intp]:
        return np.flatnonzero(self.by_form(test)[self.numbers])

    def forms_at(self, places: NDArray[Any]) -> list[Form]:
        return list(map(self.forms.__getitem__, self.numbers[places].tolist()))

    def words(self) -> NumberedText:
        return NumberedText.renumbered([form.word for form in self.forms], self.numbers, self.starts)

    def tokens(self, places: ArrayLike = (), others: Sequence[str] = ()) -> NumberedText:
        """With the tokens `others` at some places."""
        added: defaultdict[str, int] = defaultdict(count(len(self.forms)).__next__)
        numbers = self.numbers.copy() if others else self.numbers
        if others:
            numbers[np.asarray(places)] = [added[token] for token in others]
        return NumberedText.renumbered([*(form.token for form in self.forms), *added], numbers, self.starts)


class ScannedParts:
    """Joins texts as they come, so that the forms of each are soon let go."""

    def __init__(self) -> None:
        self._known = _numbering()
        self._numbers, self._lengths = array("i"), array("q")
        self._spans: dict[int, Sequence[Span]] = {}

    def add(self, part: ScannedText) -> None:
        self._spans |= {len(self._lengths) + row: spans for row, spans in part.spans.items()}
        renumbered = np.fromiter(map(self._known.__getitem__, part.forms), np.int32)
        self._numbers.frombytes(renumbered[part.numbers].tobytes())
        self._lengths.frombytes(np.diff(part.starts).tobytes())

    def joined(self) -> ScannedText:
        texts: dict[str, str] = {}  # forms share most of theirs
        forms = [
            Form(texts.setdefault(word, word), texts.setdefault(token, token), gap, kind)
            for word, token, gap, kind in self._known
        ]
        return ScannedText(forms, np.frombuffer(self._numbers, np.int32), starts_of(self._lengths), self._spans)


def _numbering() -> defaultdict[tuple[str, str, str, Kind | None], int]:
    return defaultdict(count(1).__next__, {_LINE_END: 0})
