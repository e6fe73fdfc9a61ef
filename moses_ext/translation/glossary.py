"""What a glossary demands of a sentence's translation, and the forms in which a term may stand there."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from moses_ext.memory.glossary_files import Term
from moses_ext.memory.inflection import Inflection, shared_start
from moses_ext.model.opening import Model
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.codec import Spelled
from moses_ext.text.constraints import Constraints, Given
from moses_ext.text.escaping import unescape
from moses_ext.text.learned.breaks import is_unspaced
from moses_ext.translation.senses import Senses
from moses_ext.translation.term_finding import Occurrence, TermFinder
from moses_ext.unknown.proposing import Guess

Tokens = tuple[str, ...]

# A form that only the corpus knows, where the source has the glossary's own.
_KNOWN_FORM_PROBABILITY = 0.1
_COMPOUNDING = frozenset(["af", "da", "de", "et", "fi", "hu", "is", "lb", "nb", "nl", "nn", "no", "sv"])
_SHORTEST_IN_COMPOUND = 4


class Form(NamedTuple):
    tokens: Tokens
    spelled: Sequence[Spelled]
    may_inflect: bool


class Demand(NamedTuple):
    """A term in a sentence, with the translations that the glossary gives."""

    start: int
    end: int
    source: Sequence[str]
    forms: Sequence[Form]
    is_inflected: bool


@dataclass(frozen=True, eq=False)
class Glossary:
    model: Model
    terms: Sequence[Term]

    @cached_property
    def _finder(self) -> TermFinder:
        return TermFinder(self.model, self.terms)

    @cached_property
    def _inflection(self) -> Inflection:
        return Inflection(self.model.tgt_lang)

    @cached_property
    def _senses(self) -> Senses | None:
        return Senses(self.model.index, self.model.src_lang) if self.model.has("index") else None

    @cached_property
    def _vocabulary(self) -> list[str]:
        if self.model.language_model:
            return sorted(self.model.language_model.vocabulary.words())
        return sorted(self.model.index.target.words) if self.model.has("index") else []

    def demands(self, tokens: Sequence[str], written: Sequence[str], constraints: Constraints) -> list[Demand]:
        """`written` may be empty. A span that the line's own markup translates is left to that."""
        words = written or list(map(unescape, tokens))
        users = [given for given in constraints.given if not isinstance(given, Guess)]
        return [
            Demand(found.start, found.end, tokens[found.start : found.end], forms, found.is_inflected)
            for found in self._finder.find(words)
            if not any(_overlap(given, found) for given in users) and (forms := self._forms(found, tokens, words))
        ]

    def _forms(self, found: Occurrence, tokens: Sequence[str], words: Sequence[str]) -> list[Form]:
        codec, forms = self.model.codec, []
        for source, target in found.terms:
            spelled = codec.spelling_of(target, source)
            if source == target and len(spelled) == found.end - found.start:
                own = zip(words[found.start : found.end], spelled, strict=True)
                spelled = [Spelled(word, gap) for word, (_, gap) in own]
                forms.append(Form(tuple(tokens[found.start : found.end]), spelled, may_inflect=False))
                continue
            own_tokens = tuple(codec.reference_tokens(target, source))
            if own_tokens and (target.islower() or self._is_only_a_heading(source, target, own_tokens[0])):
                spelled = [Spelled(None, gap) for _, gap in spelled]
            if own_tokens:
                forms.append(Form(own_tokens, spelled, may_inflect=source != target))
        return forms

    def _is_only_a_heading(self, source: str, target: str, first_token: str) -> bool:
        """Many glossaries start every cell with a capital. Then the model's case holds, if it knows the word."""
        has_one_capital = target[:1].isupper() and target[1:] == target[1:].lower()
        is_known = first_token in self._words_like(first_token)
        return has_one_capital and source[:1].isupper() and is_known

    def are_met(self, demands: Sequence[Demand], tokens: Sequence[str]) -> bool:
        """A term that the sentence has twice must be there twice."""
        keys = [frozenset(form.tokens for form in demand.forms) for demand in demands]
        needed = Counter(keys)
        return all(self._count(demand, tokens) >= needed[key] for demand, key in zip(demands, keys, strict=True))

    def _count(self, demand: Demand, tokens: Sequence[str]) -> int:
        starts = {start for _, start in self._places(demand, tokens)}
        others = ["\n" if place in starts else token for place, token in enumerate(tokens)]
        return len(starts) + max(self._inside_words(form, others) for form in demand.forms)

    def _inside_words(self, form: Form, tokens: Sequence[str]) -> int:
        """In a compound, or in text without spaces that is cut otherwise."""
        joined = "".join(form.tokens)
        if any(is_unspaced(token[0]) for token in form.tokens):
            return "".join(tokens).count(joined)
        if len(form.tokens) > 1:
            return 0
        is_compounded = form.may_inflect and self.model.tgt_lang in _COMPOUNDING
        if is_compounded and len(joined) >= _SHORTEST_IN_COMPOUND:
            return sum(len(token) - len(joined) >= _SHORTEST_IN_COMPOUND and joined in token for token in tokens)
        return sum(joined in token.split("-") for token in tokens)

    def _places(self, demand: Demand, tokens: Sequence[str]) -> Iterator[tuple[Form, int]]:
        for form in demand.forms:
            for start in range(len(tokens) - len(form.tokens) + 1):
                if self._is_variant(tokens[start : start + len(form.tokens)], form, demand):
                    yield form, start

    def _is_variant(self, tokens: Sequence[str], form: Form, demand: Demand) -> bool:
        if tuple(tokens) == form.tokens:
            return True
        if not form.may_inflect or len(tokens) != len(form.tokens):
            return False
        # Whoever wrote "pages, Seiten" does not want "Seite" for "pages".
        if not demand.is_inflected and " ".join(form.tokens).startswith(" ".join(tokens)):
            return False
        pairs = zip(tokens, form.tokens, strict=True)
        return all(word == term or self._is_other_form(word, term, demand) for word, term in pairs)

    def _is_other_form(self, word: str, term: str, demand: Demand) -> bool:
        if not self._inflection.is_form_of(word, term, demand.is_inflected):
            return False
        return not self._senses or self._senses.may_be_one(word, term, demand.source)

    def constrained(self, table: SentenceTable, demands: Sequence[Demand]) -> SentenceTable:
        """With every form of each term as a given translation, for the language model to choose among."""
        given = [old for old in table.constraints.given if not any(_overlap(old, demand) for demand in demands)]
        for demand in demands:
            probability = 1.0 if demand.is_inflected else _KNOWN_FORM_PROBABILITY
            options = {tokens: probability for form in demand.forms for tokens in self._known(form, demand, table)}
            options |= {form.tokens: 1.0 for form in demand.forms}
            given += [Given(demand.start, demand.end, *option) for option in options.items()]

        def parts_no_term(*places: int) -> bool:
            return not any(demand.start < place < demand.end for demand in demands for place in places)

        walls = tuple(filter(parts_no_term, table.constraints.walls))
        zones = tuple(zone for zone in table.constraints.zones if parts_no_term(*zone))
        return replace(table, constraints=replace(table.constraints, given=tuple(given), walls=walls, zones=zones))

    def _known(self, form: Form, demand: Demand, table: SentenceTable) -> list[Tokens]:
        """The corpus's other forms. Those of several words must agree, so they are taken from the sentence's pairs."""
        if not form.may_inflect:
            return []
        words = [word for token in form.tokens for word in self._words_like(token)]
        phrases: list[Tokens] = [(word,) for word in words]
        if len(form.tokens) > 1 and (pairs := table.pairs) is not None:
            phrases = [tuple(pairs.pair(row)[1]) for row in pairs.rows_within(words).tolist()]
        return [phrase for phrase in phrases if self._is_variant(phrase, form, demand)]

    def _words_like(self, token: str) -> list[str]:
        start, words = shared_start(token), self._vocabulary
        following = (words[place] for place in range(bisect_left(words, start), len(words)))
        alike = takewhile(lambda word: word.startswith(start), following)
        return [word for word in alike if self._inflection.is_form_of(word, token, is_expected=True)]

    def spelled(self, demands: Sequence[Demand], tokens: Sequence[str]) -> dict[int, Spelled]:
        """How the glossary writes those of `tokens` that are its terms."""
        spelled = {}
        for demand in demands:
            for form, start in self._places(demand, tokens):
                for offset, (text, gap) in enumerate(form.spelled[: len(form.tokens)]):
                    if text and tokens[start + offset] != form.tokens[offset]:
                        text = _cased_like(unescape(tokens[start + offset]), text)
                    spelled[start + offset] = Spelled(text, gap if offset else None)
        return spelled


def _overlap(one: Given, other: Demand | Occurrence) -> bool:
    return one.start < other.end and other.start < one.end


def _cased_like(word: str, model: str) -> str:
    capitals = {place for place, letter in enumerate(model) if letter.isupper()}
    return "".join(letter.upper() if place in capitals else letter for place, letter in enumerate(word))
