"""Numbers and literals as class tokens, so that what is learned around one serves for all."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from moses_ext.text.learned.lines import Kind, Line
from moses_ext.text.learned.literals import identities
from moses_ext.text.learned.numbers import value_of

# No text gives these, since the brackets would be cut off. Each has a digit, so that Moses never drops it as unknown.
ANY_NUMBER, ONE, YEAR, ANY_LITERAL = "⟨0⟩", "⟨1⟩", "⟨2000⟩", "⟨%0⟩"
CLASS_TOKENS = frozenset([ANY_NUMBER, ONE, YEAR, ANY_LITERAL])
LARGEST_SPELLED_OUT = 12  # the months
_FEWEST_FOR_A_CLASS = 100
_FEWEST_FOR_A_VALUE = 3

Links = list[tuple[int, int]]


def is_small(token: str) -> bool:
    """Whether a number's token is one that a translation may spell out."""
    return len(token) <= 2 and token.isascii() and token.isdecimal() and int(token) <= LARGEST_SPELLED_OUT


def matches(source: Line, target: Line) -> Links:
    """The numbers and literals that both sides of a pair have. Equal ones are paired in order."""
    if not (source.kinds and target.kinds):
        return []
    waiting: dict[tuple[Kind, str], deque[int]] = defaultdict(deque)
    for position, identity in _identities(target):
        waiting[identity].append(position)
    return [(position, waiting[identity].popleft()) for position, identity in _identities(source) if waiting[identity]]


def _identities(line: Line) -> list[tuple[int, tuple[Kind, str]]]:
    literals = [position for position, kind in line.kinds.items() if kind is Kind.LITERAL]
    names = dict(zip(literals, identities(line.words[position] for position in literals), strict=True))
    return [
        (position, (kind, names[position] if kind is Kind.LITERAL else value_of(line.words[position])))
        for position, kind in line.kinds.items()
    ]


@dataclass(frozen=True)
class SlotRules:
    """Which class a source's number has, if any. A model keeps these as they were learned."""

    classes: Sequence[str] = ()
    """ONE and YEAR, if the corpus has enough of them to learn how they differ from other numbers."""
    spelled_out: dict[str, bool] = field(default_factory=dict)
    """Whether translations mostly spell out a small number: by "NUMBER NEXT-WORD", and else by "NUMBER"."""

    @classmethod
    def learn(cls, pairs: Iterable[tuple[Line, Line]]) -> "SlotRules":
        """Before there are word links, a small number that the translation lacks counts as spelled out."""
        classes: Counter[str] = Counter()
        small_numbers = []
        for source, target in pairs:
            if not source.kinds:
                continue
            kept = {position for position, _ in matches(source, target)}
            for position, kind in source.kinds.items():
                if kind is Kind.NUMBER and position in kept:
                    classes[_finest_class(source.tokens[position])] += 1
                if kind is Kind.NUMBER and is_small(source.tokens[position]):
                    small_numbers.append((source, position, position not in kept))
        frequent = [name for name in (ONE, YEAR) if classes[name] >= _FEWEST_FOR_A_CLASS]
        return cls(frequent).with_spelled_out(small_numbers)

    def with_spelled_out(self, small_numbers: Iterable[tuple[Line, int, bool]]) -> "SlotRules":
        """From each small number of the corpus's source: its line, its position, and whether it was spelled out."""
        balances: Counter[str] = Counter()
        occurrences: Counter[str] = Counter()
        for line, position, is_spelled_out in small_numbers:
            for context in _contexts(line, position):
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
        for position in line.kinds:
            tokens[position] = self._token(line, position)
        return tokens

    def pair_tokens(self, source: Line, target: Line) -> tuple[Sequence[str], Sequence[str], Links]:
        """For a training pair, with the links between its class tokens.

        What only one side has stays as it is written. No input has such a token, and no output may have one.
        """
        links = matches(source, target)
        if not links:
            return source.tokens, target.tokens, links
        source_tokens, target_tokens = list(source.tokens), list(target.tokens)
        for given, written in links:
            source_tokens[given] = target_tokens[written] = self._token(source, given)
        return source_tokens, target_tokens, links

    def monolingual_tokens(self, line: Line) -> list[str]:
        tokens = list(line.tokens)
        for position, kind in line.kinds.items():
            tokens[position] = self._class_of(tokens[position], kind)
        return tokens

    def _token(self, source: Line, position: int) -> str:
        token, kind = source.tokens[position], source.kinds[position]
        if kind is Kind.NUMBER and is_small(token):
            value, with_next = _contexts(source, position)
            if self.spelled_out.get(with_next, self.spelled_out.get(value, False)):
                return token
        return self._class_of(token, kind)

    def _class_of(self, token: str, kind: Kind) -> str:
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


def _contexts(line: Line, position: int) -> tuple[str, str]:
    following = line.tokens[position + 1] if position + 1 < len(line.tokens) else ""
    return line.tokens[position], f"{line.tokens[position]} {following}"
