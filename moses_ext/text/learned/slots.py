"""Numbers and literals as class tokens, so that what is learned around one serves for all."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from moses_ext.text.learned.corpus import ScannedPairs
from moses_ext.text.learned.lines import Kind, Line
from moses_ext.text.learned.matching import matches
from moses_ext.text.learned.scanned import ScannedText
from moses_ext.text.numbered import NumberedText
from moses_ext.util.ragged import Integers

# No text gives these, since the brackets would be cut off. Each has a digit, so that Moses never drops it as unknown.
ANY_NUMBER, ONE, YEAR, ANY_LITERAL = "⟨0⟩", "⟨1⟩", "⟨2000⟩", "⟨%0⟩"
CLASS_TOKENS = frozenset([ANY_NUMBER, ONE, YEAR, ANY_LITERAL])
LARGEST_SPELLED_OUT = 12  # the months
_FEWEST_FOR_A_CLASS = 100
_FEWEST_FOR_A_VALUE = 3


def is_small(token: str) -> bool:
    """Whether a number's token is one that a translation may spell out."""
    return len(token) <= 2 and token.isascii() and token.isdecimal() and int(token) <= LARGEST_SPELLED_OUT


@dataclass(frozen=True)
class SlotRules:
    """Which class a source's number has, if any. A model keeps these as they were learned."""

    classes: Sequence[str] = ()
    """ONE and YEAR, if the corpus has enough of them to learn how they differ from other numbers."""
    spelled_out: dict[str, bool] = field(default_factory=dict)
    """Whether translations mostly spell out a small number: by "NUMBER NEXT-WORD", and else by "NUMBER"."""

    @classmethod
    def learn(cls, pairs: ScannedPairs) -> "SlotRules":
        """Before there are word links, a small number that the translation lacks counts as spelled out."""
        source, (matched, _) = pairs.source, pairs.matched_places()
        classes = Counter(_finest_class(form.token) for form in source.forms_at(matched) if form.kind is Kind.NUMBER)
        frequent = [name for name in (ONE, YEAR) if classes[name] >= _FEWEST_FOR_A_CLASS]
        small = source.places_of(lambda form: form.kind is Kind.NUMBER and is_small(form.token))
        return cls(frequent).with_spelled_out(source, small, (~np.isin(small, matched)).tolist())

    def with_spelled_out(self, source: ScannedText, places: Integers, are_spelled_out: Iterable[bool]) -> "SlotRules":
        """From the places of the corpus's small numbers."""
        balances: Counter[str] = Counter()
        occurrences: Counter[str] = Counter()
        numbers = zip(source.forms_at(places), source.forms_at(places + 1), are_spelled_out, strict=True)
        for number, following, is_spelled_out in numbers:
            for context in _contexts(number.token, following.token):
                balances[context] += 1 if is_spelled_out else -1
                occurrences[context] += 1
        by_value = {
            context: balance > 0 and occurrences[context] >= _FEWEST_FOR_A_VALUE
            for context, balance in balances.items()
            if " " not in context
        }
        exceptions = {
            context: balance > 0
            for context, balance in balances.items()
            if " " in context and occurrences[context] > 1 and (balance > 0) != by_value[context.split(" ")[0]]
        }
        return SlotRules(self.classes, by_value | exceptions)

    def source_tokens(self, line: Line) -> list[str]:
        """For a line that is to be translated."""
        tokens = list(line.tokens)
        for position, kind in line.kinds.items():
            following = line.tokens[position + 1] if position + 1 < len(tokens) else ""
            tokens[position] = self._token(tokens[position], kind, following)
        return tokens

    def corpus_tokens(self, pairs: ScannedPairs) -> tuple[NumberedText, NumberedText]:
        """For training pairs.

        What only one side has stays as it is written. No input has such a token, and no output may have one.
        """
        given, written = pairs.matched_places()
        slots = zip(pairs.source.forms_at(given), pairs.source.forms_at(given + 1), strict=True)
        tokens = [self._token(slot.token, slot.kind, following.token) for slot, following in slots]
        return pairs.source.tokens(given, tokens), pairs.target.tokens(written, tokens)

    def reference_tokens(self, source: Line, target: Line) -> list[str]:
        """As `corpus_tokens` has a pair's target."""
        source_tokens, tokens = self.source_tokens(source), list(target.tokens)
        for given, written in matches(source, target):
            tokens[written] = source_tokens[given]
        return tokens

    def monolingual_tokens(self, line: Line) -> list[str]:
        tokens = list(line.tokens)
        for position, kind in line.kinds.items():
            tokens[position] = self._class_of(tokens[position], kind)
        return tokens

    def _token(self, token: str, kind: Kind | None, following: str) -> str:
        if kind is Kind.NUMBER and is_small(token):
            value, with_next = _contexts(token, following)
            if self.spelled_out.get(with_next, self.spelled_out.get(value, False)):
                return token
        return self._class_of(token, kind)

    def _class_of(self, token: str, kind: Kind | None) -> str:
        if kind is Kind.LITERAL:
            return ANY_LITERAL
        finest = _finest_class(token)
        return finest if finest in self._classes else ANY_NUMBER

    @cached_property
    def _classes(self) -> frozenset[str]:
        return frozenset(self.classes)


def _finest_class(token: str) -> str:
    if token == "1":
        return ONE
    return YEAR if len(token) == 4 and token.isdecimal() and "1000" < token < "2100" else ANY_NUMBER


def _contexts(number: str, following: str) -> tuple[str, str]:
    return number, f"{number} {following}"
