"""How Moses made an entry of its list: from the fields that it prints after the total, and the sentence's table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from moses_ext.decoders.base import System
from moses_ext.decoders.derivations import Links, Step, word_links
from moses_ext.decoders.embedded import MAX_NBEST, EmbeddedDecoder
from moses_ext.decoders.moses.staging import Stager
from moses_ext.ini.initial import UNKNOWN_WORD_PENALTY
from moses_ext.ini.support import only_supported_sections
from moses_ext.native._core import Candidates
from moses_ext.tables.sentence import SentenceTable
from tuning import NbestList, Search

_EMPTY_TARGET = 2  # a rule type
_SPARE_ENTRIES = 50


@dataclass(frozen=True, eq=False)
class PhraseList:
    """`fields` has each entry's segmentation and links. A table of ours shows Moses no links, so we look them up."""

    nbest: NbestList
    table: SentenceTable
    fields: Sequence[bytes]
    own_table: bool

    def derivation(self, entry: int) -> list[Step] | None:
        pairs = self.table.pairs
        if not self.own_table or pairs is None:
            return None
        words = _words(self.nbest, entry)
        segments = [segment.split(b"=") for segment in self.fields[entry].partition(b"|||")[0].split()]
        # Moses prints an empty target as if it had a word, so only the starts tell.
        starts = [int(target.partition(b"-")[0]) for _, target in segments] + [len(words)]
        steps = []
        for number, (source, _) in enumerate(segments):
            first, _, last = source.partition(b"-")
            start, end = int(first), int(last or first) + 1
            target_start, target_end = starts[number : number + 2]
            row = pairs.find(self.table.tokens[start:end], words[target_start:target_end])
            steps.append(Step(start, end, target_start, target_end, pairs if row >= 0 else None, row))
        return steps

    def links(self, entry: int) -> Links:
        steps = self.derivation(entry)
        return _parse_links(self.fields[entry].partition(b"|||")[2]) if steps is None else word_links(steps)


@dataclass(frozen=True, eq=False)
class ChartList:
    """`fields` has each entry's links. The chart decoder prints no derivations, so one must be searched for again."""

    nbest: NbestList
    table: SentenceTable
    fields: Sequence[bytes]
    searcher: "DerivationSearcher | None"

    def derivation(self, entry: int) -> list[Step] | None:
        if self.searcher is None:
            return None
        return self.searcher.derivation(self.table, self.nbest.hypotheses[entry], entry)

    def links(self, entry: int) -> Links:
        if self.searcher and self.searcher.is_needed(self.table) and (steps := self.derivation(entry)):
            return word_links(steps)
        links = _parse_links(self.fields[entry])
        last = len(self.table.tokens) + 1
        if all(source < last for source, _ in links):
            return links  # from `moses-ext decode`, which does not count <s> and </s>
        words = len(_words(self.nbest, entry))
        return [(source - 1, min(target, words) - 1) for source, target in links if 0 < source < last]


class DerivationSearcher:
    """Finds a translation's best derivation from the rules that Moses was given, for a model of our own.

    Only rules whose words all occur in the translation take part, so the search is short.
    """

    def __init__(self, system: System, stager: Stager, search: Search) -> None:
        self._system, self._stager, self._weights = system, stager, search.weights

    def is_needed(self, table: SentenceTable) -> bool:
        """Moses links no given translation, and counts a gap that is filled with nothing as a word."""
        if table.constraints.given or self._system.ini.switch("drop-unknown"):
            return True
        return table.pairs is not None and _EMPTY_TARGET in table.pairs.rule_types()

    def derivation(self, table: SentenceTable, text: str, rank: int) -> list[Step] | None:
        """None if the search loses the text. `rank` is its place among all translations."""
        pairs = table.pairs
        assert pairs is not None
        given = self._given_rules(table.tokens, pairs)
        usable = given.select(given.rows_within(text.split(" ")))
        # A word that has lost all its rules must not be copied in their place.
        weights = {**self._weights, UNKNOWN_WORD_PENALTY: sum(map(abs, self._weights.values()))}
        search = self._decoder.searcher(Search(weights), min(rank + _SPARE_ENTRIES, MAX_NBEST))
        decoded = search((0, replace(table, pairs=usable)))
        if text not in decoded.nbest.hypotheses:
            return None
        return [_among(pairs, step) for step in decoded.derivation(decoded.nbest.hypotheses.index(text))]

    @cached_property
    def _given_rules(self) -> Callable[[Sequence[str], Candidates], Candidates]:
        return self._stager.pair_finder(self._weights, None)

    @cached_property
    def _decoder(self) -> EmbeddedDecoder:
        return EmbeddedDecoder(replace(self._system, ini=only_supported_sections(self._system.ini)), threads=1)


def _among(pairs: Candidates, step: Step) -> Step:
    """The step with its rule's row in `pairs`, beside all its rivals."""
    if step.pairs is None:
        return step
    source, target, *_ = step.pairs.pair(step.row)
    return step._replace(pairs=pairs, row=pairs.find(source, target))


def _words(nbest: NbestList, entry: int) -> list[str]:
    return [word for word in nbest.hypotheses[entry].split(" ") if word]


def _parse_links(field: bytes) -> Links:
    return sorted((int(source), int(target)) for source, target in (link.split(b"-") for link in field.split()))
