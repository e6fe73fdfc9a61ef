"""Brings the source's quotes and brackets through in pairs, and in the form that the target corpus uses."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from moses_ext.text.escaping import escape
from moses_ext.text.learned.lines import Line, Word
from moses_ext.text.learned.pairing import CLOSER_OF, MARKS, is_quote, pair_up
from moses_ext.text.learned.projection import project

_RARE_SHARE = 0.1
# Translators must have left a kind out this much more often than they kept it, for the output to do so.
_MARGIN = 5

Marks = tuple[str, str]


@dataclass
class Enclosures:
    """Pairs of marks are named "OPENING CLOSING"."""

    used: dict[str, int] = field(default_factory=dict)
    """How often the target has each pair."""
    kept: dict[str, int] = field(default_factory=dict)
    """For each pair of the source: how often the translation had one of that sort, less how often not."""

    def updated(self, pairs: Iterable[tuple[Line, Line]]) -> "Enclosures":
        used, kept = Counter(self.used), Counter(self.kept)
        for source, target in pairs:
            written = _marks_of(target)
            used.update(" ".join(marks) for marks in written)
            sorts = {is_quote(opening) for opening, _ in written}
            for marks in _marks_of(source):
                kept[" ".join(marks)] += 1 if is_quote(marks[0]) in sorts else -1
        return Enclosures(dict(used), dict(kept))

    def repair(self, words: list[Word], source: Line, sentence: range) -> bool:
        """Where the source's marks are all paired, so are those of `words` afterwards. Returns whether that is so."""
        given = pair_up(source.words[sentence.start : sentence.stop])
        if given.unpaired or not (given.pairs or any(word.text in MARKS for word in words)):
            return not given.unpaired
        wanted = [(sentence.start + opening, sentence.start + closing) for opening, closing in given.pairs]
        attempted = _remove_broken_marks(words, {position for pair in wanted for position in pair})
        present = pair_up([word.text for word in words]).pairs
        for opening, closing in present:
            usual = self._usual(words[opening].text, words[closing].text)
            _set_mark(words[opening], usual[0])
            _set_mark(words[closing], usual[1])
        linked = {source for pair in present for position in pair for source in words[position].sources}
        room = len(wanted) - len(present)
        for opening, closing in wanted:
            marks = source.words[opening], source.words[closing]
            if room <= 0 or not linked.isdisjoint((opening, closing)) or not words:
                continue
            if attempted & {opening, closing} or self.kept.get(" ".join(marks), 0) > -_MARGIN:
                _enclose(words, range(opening + 1, closing), self._usual(*marks))
                room -= 1
        return True

    def _usual(self, opening: str, closing: str) -> Marks:
        """These marks, unless the target corpus has hardly any, but others of their sort."""
        rivals = {name: count for name, count in self.used.items() if _sort(name.split(" ")[0]) == _sort(opening)}
        if not rivals or rivals.get(f"{opening} {closing}", 0) >= _RARE_SHARE * sum(rivals.values()):
            return opening, closing
        usual_opening, usual_closing = max(sorted(rivals), key=rivals.__getitem__).split(" ")
        return usual_opening, usual_closing


def _set_mark(word: Word, mark: str) -> None:
    if word.text != mark:
        word.token, word.text, word.copy_of = escape(mark), mark, None


def _sort(opening: str) -> str:
    """Marks of one sort stand for each other: all quotes but those around code, and a bracket and its wide form."""
    if is_quote(opening) and "`" not in opening:
        return "quote"
    return {"（": "(", "［": "[", "【": "[", "〔": "[", "｛": "{"}.get(opening, opening)


def _marks_of(line: Line) -> list[Marks]:
    if MARKS.isdisjoint(line.words):
        return []
    return [(line.words[opening], line.words[closing]) for opening, closing in pair_up(line.words).pairs]


def _remove_broken_marks(words: list[Word], source_marks: set[int]) -> set[int]:
    """Remove marks that lack a partner or enclose nothing. Returns the source positions that they stood for."""
    removed: set[int] = set()
    while True:
        pairing = pair_up([word.text for word in words])
        paired = {position for pair in pairing.pairs for position in pair}
        broken = set(pairing.unpaired)
        for position, word in enumerate(words):
            if word.text in MARKS and position not in paired and source_marks.intersection(word.sources):
                broken.add(position)  # what looks like an apostrophe, but came from a quote
        for opening, closing in pairing.pairs:
            was_empty = any(source + 1 in words[closing].sources for source in words[opening].sources)
            if closing == opening + 1 and not was_empty and (words[opening].text not in CLOSER_OF or source_marks):
                broken |= {opening, closing}
        if not broken:
            return removed
        removed.update(source for position in broken for source in words[position].sources)
        words[:] = [word for position, word in enumerate(words) if position not in broken]


def _enclose(words: list[Word], stretch: range, marks: Marks) -> None:
    place = project(stretch, words, range(len(words)))
    start, end = (place.start, place.stop) if stretch else (_after(stretch.start - 2, words),) * 2
    for opening, closing in pair_up([word.text for word in words]).pairs:  # inner ones come first
        if (start <= opening < end) != (start <= closing < end):
            start, end = min(start, opening), max(end, closing + 1)
    words.insert(end, Word(escape(marks[1]), marks[1], (stretch.stop,)))
    words.insert(start, Word(escape(marks[0]), marks[0], (stretch.start - 1,)))


def _after(source_position: int, words: list[Word]) -> int:
    """Where an empty pair goes, as in `open()`."""
    return max((position + 1 for position, word in enumerate(words) if source_position in word.sources), default=0)
