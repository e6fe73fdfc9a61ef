"""The numbers and literals that both sides of a pair have."""

from collections import defaultdict, deque

from moses_ext.text.learned.lines import Kind, Line
from moses_ext.text.learned.literals import identities
from moses_ext.text.learned.numbers import value_of

Links = list[tuple[int, int]]


def matches(source: Line, target: Line) -> Links:
    """As (source, target) positions. Equal ones are paired in order."""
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
