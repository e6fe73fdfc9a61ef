"""Where a corpus clearly differs from the development text in its spaces, apostrophes and first capitals.

Shared tasks often give a tokenised or lowercased corpus, and references as people write them.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from moses_ext.text.learned.case import capitalised, first_letter_case

# Hyphens and straight double quotes are left out: a space beside them means something.
_PLACES = {
    "before": regex.compile(r"(?<=\S)(?P<gap> ?)(?=(?P<mark>[\p{Term}\p{Pe}…”])(?!\w))"),
    "after": regex.compile(r"(?<=(?P<mark>[\p{Ps}¿¡“]))(?P<gap> ?)(?=\S)"),
    "before an apostrophe": regex.compile(r"(?<=[\p{L}\p{M}])(?P<gap> ?)(?=(?P<mark>)['’] ?\p{L})"),
    "after an apostrophe": regex.compile(r"(?<=[\p{L}\p{M}] ?['’](?P<mark>))(?P<gap> ?)(?=\p{L})"),
}
_INNER_APOSTROPHE = regex.compile(r"(?<=[\p{L}\p{M}])['’](?=\p{L})")
_QUOTATION = regex.compile(r"(?<!\S)['‘](\S[^'’]*\S)['’](?!\p{L})")
_FEWEST_CASES = 10
_RARE, _COMMON = 0.1, 0.2
_HABITUAL = 0.85


class Gap(NamedTuple):
    place: str
    mark: str


class Typography:
    """The habits of the development text."""

    def __init__(self, dev: Sequence[str], language: str) -> None:
        self._language = language
        self._gaps = _count_gaps(dev)
        self.apostrophe = _habit(mark for line in dev for mark in _INNER_APOSTROPHE.findall(line))
        self.opens_with_capital = _habit(map(first_letter_case, filter(str.strip, dev))) == "upper"

    def needless_gaps(self, lines: Iterable[str]) -> frozenset[Gap]:
        """Where `lines` commonly have a space, and the development text rarely does."""
        return frozenset(gap for gap, counts in _count_gaps(lines).items() if self._is_needless(gap, counts))

    def _is_needless(self, gap: Gap, counts: Counter[str]) -> bool:
        wanted = self._gaps.get(gap, Counter())
        if wanted.total() < _FEWEST_CASES:  # a rare mark goes by those of its kind
            wanted = sum((seen for other, seen in self._gaps.items() if other.place == gap.place), Counter())
        is_rare_in_dev = wanted.total() >= _FEWEST_CASES and wanted[" "] <= _RARE * wanted.total()
        return is_rare_in_dev and counts[" "] >= max(_FEWEST_CASES, _COMMON * counts.total())

    def with_apostrophes(self, line: str) -> str:
        return _INNER_APOSTROPHE.sub(self.apostrophe, line) if self.apostrophe else line

    def with_capital(self, line: str, source_line: str) -> str:
        """Only where the source has one, since other lines are often words or fragments."""
        if self.opens_with_capital and first_letter_case(source_line) == "upper" and line.islower():
            return capitalised(line, self._language)
        return line


def closed_up(line: str, gaps: frozenset[Gap]) -> str:
    """Without spaces at `gaps`."""
    spaces = {match.start("gap") for gap, match in _gaps_of(line) if match["gap"] and gap in gaps}
    return "".join(character for position, character in enumerate(line) if position not in spaces)


def describe_gaps(gaps: Collection[Gap]) -> str:
    marks = defaultdict(list)
    for gap in sorted(gaps):
        marks[gap.place].append(gap.mark)
    return "no space " + " or ".join(f"{place} {''.join(found)}".strip() for place, found in marks.items())


def _gaps_of(line: str) -> Iterator[tuple[Gap, regex.Match[str]]]:
    line = _QUOTATION.sub(r'"\1"', line)  # its quotes are no apostrophes
    for place, pattern in _PLACES.items():
        for match in pattern.finditer(line):
            yield Gap(place, match["mark"]), match


def _count_gaps(lines: Iterable[str]) -> defaultdict[Gap, Counter[str]]:
    counts: defaultdict[Gap, Counter[str]] = defaultdict(Counter)
    for line in lines:
        for gap, match in _gaps_of(line):
            counts[gap][match["gap"]] += 1
    return counts


def _habit(cases: Iterable[str]) -> str | None:
    """The case that nearly all are, if there is one."""
    counts = Counter(cases)
    if counts.total() < _FEWEST_CASES:
        return None
    ((commonest, count),) = counts.most_common(1)
    return commonest if count >= _HABITUAL * counts.total() else None
