"""The stored translation of a text: the latest correction, else the commonest."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from moses_ext.memory.entries import Entry, StoredEntries
from moses_ext.memory.origins import Standing
from moses_ext.memory.recent import Additions
from moses_ext.memory.templates import plain_form, slots_of, template_key, with_slots_of
from moses_ext.text.corpora.pairs import on_one_line
from moses_ext.text.corpora.plurals import ONE_THING, SEVERAL_THINGS

_EDGES = re.compile(r"(\s*+).*?((?<!\s)\s*+)", re.DOTALL)
# The forms that also translate their message where no number is known.
_USUAL_COUNTS = (None, ONE_THING, SEVERAL_THINGS)
_LONGEST_COUNT = 10  # digits


class Stored(NamedTuple):
    text: str
    """The entry's translation, with the numbers, literals and outer spaces of the text that was asked for."""
    entry: Entry


@dataclass(frozen=True)
class Memory:
    merged: StoredEntries | None
    additions: Additions
    write_number: Callable[[str], str]
    language: str
    """The target's."""

    @property
    def is_empty(self) -> bool:
        return not (self.merged or self.additions.recent.additions)

    def plural_forms(self) -> Iterator[Entry]:
        yield from self.merged.plural_forms() if self.merged else ()
        for addition in self.additions.recent.additions:
            yield from (entry for entry in addition.entries if entry.wording.things is not None)

    def translation_of(self, text: str, context: str | None = None, count: int | None = None) -> Stored | None:
        """A catalogue's `context` prefers the entries that have it, and `count` asks for a plural form."""
        if self.is_empty:
            return None
        key, plain = template_key(text), plain_form(text)
        entries = [*(self.merged.with_key(key) if self.merged else ()), *self.additions.recent.entries_with_key(key)]
        entries = _for_count(entries, count)
        if same := [entry for entry in entries if plain_form(entry.wording.source) == plain]:
            entry = _preferred(same, text, context)
            source, target, *_ = entry.wording
            return Stored(target if source == text else _laid_out_like(text, target), entry)
        distances = {entry.wording.source: self._distance(text, entry.wording.source) for entry in entries}
        while entries:
            least = min(distances[entry.wording.source] for entry in entries)
            entry = _preferred([own for own in entries if distances[own.wording.source] == least], text, context)
            source, target, *_ = entry.wording
            if changed := with_slots_of(text, source, target, self.write_number):
                return Stored(changed if _layout(source) == _layout(text) else _laid_out_like(text, changed), entry)
            entries = [other for other in entries if other.wording.source != source]
        return None

    def _distance(self, text: str, source: str) -> tuple[int, int]:
        """How many numbers and literals differ, and how many of the numbers ask for another plural form."""
        changed = [pair for pair in zip(slots_of(text), slots_of(source), strict=False) if pair[0] != pair[1]]
        numbers = [pair for pair in changed if all(slot.isdecimal() and len(slot) < _LONGEST_COUNT for slot in pair)]
        return len(changed), sum(self._plural_form(int(new)) != self._plural_form(int(old)) for new, old in numbers)

    @cached_property
    def _plural_form(self) -> Callable[[int], str]:
        from babel import Locale, UnknownLocaleError

        try:
            return Locale.parse(self.language).plural_form
        except (UnknownLocaleError, ValueError):
            return lambda number: ""


def _for_count(entries: Sequence[Entry], count: int | None) -> list[Entry]:
    if count is None:
        return [entry for entry in entries if entry.wording.things in _USUAL_COUNTS]
    forms = [entry for entry in entries if entry.wording.things == count]
    if count not in _USUAL_COUNTS:
        return forms
    # A correction that was typed as a plain pair mends a form too.
    return [entry for entry in entries if entry in forms or (entry.wording.things is None and _outranks(entry, forms))]


def _outranks(entry: Entry, others: Sequence[Entry]) -> bool:
    return not others or _is_correction(entry)


def _is_correction(entry: Entry) -> bool:
    return entry.origin.file.standing is Standing.CORRECTION


def _preferred(entries: Sequence[Entry], text: str, context: str | None) -> Entry:
    """`entries` are in the order in which they were given. Of equally common translations, the latest wins."""
    if any(entry.wording.context == context for entry in entries):
        entries = [
            entry
            for entry in entries
            if entry.wording.context == context or (_is_correction(entry) and not entry.wording.context)
        ]
    corrections = list(filter(_is_correction, entries))
    entries = corrections or entries
    entries = [entry for entry in entries if _layout(entry.wording.source) == _layout(text)] or entries
    entries = [entry for entry in entries if entry.wording.source == text] or entries
    if corrections:
        return entries[-1]
    votes = Counter(entry.wording.target for entry in entries)
    return max(reversed(entries), key=lambda entry: votes[entry.wording.target])


def _layout(text: str) -> list[str]:
    return re.split(r"\S+", text)


def _laid_out_like(text: str, translation: str) -> str:
    edges = _EDGES.fullmatch(text)
    assert edges
    return edges[1] + on_one_line(translation) + edges[2]
