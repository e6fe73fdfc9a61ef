"""Holds translations that no table has made to what the decoder's entries obey by themselves."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from moses_ext.decoders.derivations import Links
from moses_ext.model.opening import Model
from moses_ext.text.constraints import Constraints
from moses_ext.text.escaping import unescape
from moses_ext.text.learned.conservation import NumberWords, content_of
from moses_ext.text.learned.pairing import Pairing, pair_up
from moses_ext.translation.find_rules import FindRules
from moses_ext.translation.sources import CandidateList
from moses_ext.unknown.foreign import ForeignWords
from moses_ext.unknown.proposing import ROLE, Guess
from moses_ext.unknown.shapes import LETTERS, is_word, script_of

Check = Callable[[Sequence[str], Callable[[], Links]], bool]
"""Whether a translation, as tokens with a way to get their links, may join its sentence's list."""


@dataclass(frozen=True)
class Binding:
    number_words: NumberWords
    native_words: frozenset[str]
    """Those of the corpus's target side, less any that are in the source's script and not in its own."""
    copies_any_word: bool
    """As a model of tokenised text does with a word that it does not know."""
    counts_marks: bool = False
    """Whether quotes and brackets are checked by their number. A network's links are too rough for their zones."""

    @classmethod
    def of(cls, model: Model) -> "Binding":
        words = set(model.index.target.words)
        if model.has(ROLE):
            counts = ForeignWords.load(model.part(ROLE)).counts.tolist()
            words -= {word for word, count in zip(model.index.target.words, counts, strict=False) if count}
        counts_marks = FindRules.of(model.manifest).counts_marks
        return replace(cls.of_content(model), native_words=frozenset(words), counts_marks=counts_marks)

    @classmethod
    def of_content(cls, model: Model) -> "Binding":
        """For `check_of_content` alone."""
        number_words = NumberWords.load(model.part("writing")) if model.has("writing") else NumberWords()
        return cls(number_words, frozenset(), copies_any_word=not model.has(ROLE))

    def check_for(self, candidates: CandidateList) -> Check:
        table, entries = candidates.table, candidates.nbest.hypotheses
        in_entries = {word for entry in entries for word in entry.split(" ")}
        scripts = {script_of(word) for word in in_entries & self.native_words}
        copied = {word for word in table.tokens if self.copies_any_word or not is_word(word)}

        def may_write(word: str) -> bool:
            return word in in_entries or word in self.native_words or word in copied or _is_spelled_in(scripts, word)

        has_the_content = self.check_of_content(candidates)

        def check(tokens: Sequence[str], links: Callable[[], Links]) -> bool:
            return all(map(may_write, tokens)) and has_the_content(tokens, links)

        return check

    def check_of_content(self, candidates: CandidateList) -> Check:
        """For translations whose words people wrote: only numbers, literals and constraints are checked."""
        table = candidates.table
        is_given = any(not isinstance(given, Guess) for given in table.constraints.given)
        # Such text may write a number otherwise than its source does.
        is_lax = is_given or self.copies_any_word
        decoders_content = content_of(candidates.nbest.hypotheses[0].split()) if is_lax else None
        is_in_order = self._check_of_order(candidates)

        def check(tokens: Sequence[str], links: Callable[[], Links]) -> bool:
            return (
                (self.number_words.is_conserved(table.tokens, tokens) or content_of(tokens) == decoders_content)
                and has_given_translations(table.constraints, tokens)
                and is_in_order(tokens, links)
            )

        return check

    def _check_of_order(self, candidates: CandidateList) -> Check:
        table = candidates.table
        if not (self.counts_marks and table.constraints.marked):
            return lambda _, links: keeps_walls_and_zones(table.constraints, links)
        given, others = _pairing(table.tokens), table.constraints.without_marked()
        # The writer could only guess where a missing mark belongs. A pair that the decoder leaves out may be missing.
        fewest_pairs = min(len(given.pairs), len(_pairing(candidates.nbest.hypotheses[0].split()).pairs))

        def check(tokens: Sequence[str], links: Callable[[], Links]) -> bool:
            written = _pairing(tokens)
            has_its_marks = len(written.pairs) >= fewest_pairs and len(written.unpaired) <= len(given.unpaired)
            return has_its_marks and keeps_walls_and_zones(others, links)

        return check


def _pairing(tokens: Sequence[str]) -> Pairing:
    return pair_up(list(map(unescape, tokens)))


def _is_spelled_in(scripts: set[str], word: str) -> bool:
    """Pieces can be joined into a word that no text has, such as a compound, and into rubbish."""
    letters_only = all(map(LETTERS.fullmatch, word.split("-")))
    return letters_only and {script_of(letter) for letter in word if letter.isalpha()} <= scripts


def has_given_translations(constraints: Constraints, tokens: Sequence[str]) -> bool:
    """Each span that the user has translated needs an occurrence of its own."""
    return not positions_to_retranslate(constraints, tokens)


def positions_to_retranslate(constraints: Constraints, tokens: Sequence[str]) -> set[int]:
    """Those of the spans whose given translations the `tokens` lack, or have too seldom."""
    choices: dict[tuple[int, int], set[tuple[str, ...]]] = {}
    for given in constraints.given:
        if not isinstance(given, Guess):
            choices.setdefault((given.start, given.end), set()).add(given.tokens)
    needed = Counter(map(frozenset, choices.values()))
    return {
        position
        for span, phrases in choices.items()
        if sum(_occurrences(phrase, tokens) for phrase in phrases) < needed[frozenset(phrases)]
        for position in range(*span)
    }


def _occurrences(phrase: tuple[str, ...], tokens: Sequence[str]) -> int:
    return sum(tuple(tokens[start : start + len(phrase)]) == phrase for start in range(len(tokens) + 1))


def keeps_walls_and_zones(constraints: Constraints, get_links: Callable[[], Links]) -> bool:
    if not (constraints.walls or constraints.zones):
        return True
    links = get_links()

    def places(start: float, end: float) -> list[int]:
        return [written for given, written in links if start <= given < end]

    for start, end in constraints.zones:
        inside, outside = places(start, end), places(0, start) + places(end, float("inf"))
        if inside and any(min(inside) < place < max(inside) for place in outside):
            return False
    for wall in constraints.walls:
        around = [zone for zone in constraints.zones if zone[0] < wall < zone[1]]
        first, last = min(around, key=lambda zone: zone[1] - zone[0], default=(0, float("inf")))
        before, after = places(first, wall), places(wall, last)
        if before and after and max(before) > min(after):
            return False
    return True
