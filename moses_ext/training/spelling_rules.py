"""Learns how one text's spelling differs from another's, from words that are the same but for a letter or two."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

_EDGE = " "
_SHORTEST_WORD, _LONGEST_WORD = 3, 30
# Letters taken out and put in. Larger changes are more often those of an affix.
_CHANGES = {(1, 0), (1, 1), (1, 2), (2, 1)}
_FEWEST_MENDED, _MENDED_PER_SPOILED = 5, 5
_RARER, _FEWEST_EXPECTED = 3, 8
_MOST_RULES = 40

Frame = tuple[str, str]
"""What stands before and after a stretch of a word."""


class Rule(NamedTuple):
    """A space stands for a word's start or end."""

    old: str
    new: str

    def apply(self, word: str) -> str:
        return f"{_EDGE}{word}{_EDGE}".replace(self.old, self.new).strip(_EDGE) or word

    def __str__(self) -> str:
        return " > ".join(side.replace(_EDGE, "#") or "nothing" for side in self)


def respelled(word: str, rules: Sequence[Rule]) -> str:
    for rule in rules:
        word = rule.apply(word)
    return word


def learn_rules(words: Iterable[str], wanted: Iterable[str]) -> list[Rule]:
    """Replacements that, in this order, spell `words` as the `wanted` ones are spelled. Usually there are none."""
    current, goals = set(filter(_is_telling, words)), set(filter(_is_telling, wanted))
    goals_by_frame = defaultdict(list)
    for goal in goals:
        for frame, middle in _frames(goal):
            goals_by_frame[frame].append(middle)

    rules: list[Rule] = []
    mended: dict[Rule, set[str]] = defaultdict(set)
    before: set[str] = set()
    evidence = _Evidence(goals)
    while len(rules) < _MOST_RULES:
        evidence.replace(before - current, current - before)
        for word in current - before - goals:
            for rule in _rules_towards(word, goals_by_frame):
                if rule.apply(word) in goals:
                    mended[rule].add(word)
        counts = {rule: len(examples & current) for rule, examples in mended.items() if len(examples) >= _FEWEST_MENDED}
        sound = sorted(rule for rule, count in counts.items() if evidence.bears_out(rule, count))
        if not sound:
            break
        rules.append(max(sound, key=lambda rule: (counts[rule], -len(rule.old))))
        before, current = current, set(map(rules[-1].apply, current))
    return rules


class _Evidence:
    """How often short strings occur in the text's words, in the wanted ones, and in those that are both."""

    def __init__(self, goals: Collection[str]) -> None:
        self._goals, self._in_goals = goals, _strings(goals)
        self._in_words: Counter[str] = Counter()
        self._in_both: Counter[str] = Counter()

    def replace(self, gone: set[str], new: set[str]) -> None:
        self._in_words += _strings(new)
        self._in_words -= _strings(gone)
        self._in_both += _strings(new.intersection(self._goals))
        self._in_both -= _strings(gone.intersection(self._goals))

    def bears_out(self, rule: Rule, mended: int) -> bool:
        """Two forms of one verb also differ by a letter, but both texts have both."""
        if mended < max(_FEWEST_MENDED, _MENDED_PER_SPOILED * self._in_both[rule.old]):
            return False
        scale = self._in_goals[_EDGE] / self._in_words[_EDGE]
        expected = self._in_words[rule.old] * scale
        if expected < max(_FEWEST_EXPECTED, _RARER * self._in_goals[rule.old]):
            return False
        if len(rule.old) == 1:  # a whole letter is missing from the wanted words, which no topic explains
            return True
        takes_its_place = self._in_goals[rule.new] - self._in_words[rule.new] * scale >= expected / 2
        return takes_its_place and self._in_goals[rule.new] >= 2 * self._in_words[rule.new] * scale


def _is_telling(word: str) -> bool:
    return _SHORTEST_WORD <= len(word) <= _LONGEST_WORD


def _frames(word: str) -> Iterator[tuple[Frame, str]]:
    """For each stretch of up to two letters, also each empty one."""
    for length in range(3):
        for start in range(len(word) - length + 1):
            yield (_EDGE + word[:start], word[start + length :] + _EDGE), word[start : start + length]


def _rules_towards(word: str, goals_by_frame: dict[Frame, list[str]]) -> Iterator[Rule]:
    """Each smallest change that gives a wanted word: anywhere, or only beside the letter before or after it."""
    for (before, after), old in _frames(word):
        for new in goals_by_frame.get((before, after), ()):
            if (len(old), len(new)) not in _CHANGES or old[:1] == new[:1] or old[-1:] == new[-1:]:
                continue
            yield Rule(old, new)
            if len(old) == 1 and len(new) <= 1:
                yield Rule(before[-1] + old, before[-1] + new)
                yield Rule(old + after[0], new + after[0])


def _strings(words: Iterable[str]) -> Counter[str]:
    """Of one to three characters."""
    counts: Counter[str] = Counter()
    for word in words:
        padded = f"{_EDGE}{word}{_EDGE}"
        counts.update(padded[start : start + size] for size in (1, 2, 3) for start in range(len(padded) - size + 1))
    return counts
