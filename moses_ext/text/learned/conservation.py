"""Which phrase pairs neither lose nor invent a number or a literal."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from moses_ext.text.escaping import unescape
from moses_ext.text.learned.literals import LITERAL, MAY_HOLD_LITERAL
from moses_ext.text.learned.numbers import NUMBER, value_of
from moses_ext.text.learned.scanning import INNER_SPACE
from moses_ext.text.learned.slots import CLASS_TOKENS, is_small
from moses_ext.util.files import write_text

_FILE = "number-words.json"
_MAY_BE_FIXED = re.compile(r"[\d{}]").search
_NUMBERS = re.compile(NUMBER)
_FEWEST_LINKS = 2  # one is as often the aligner's error
# Of the links of a number, or of a word, that must go to the other.
_SHARE_OF_NUMBER, _SHARE_OF_WORD, _SHARE_AMONG_NUMBERS = 0.05, 0.3, 0.6


def fixed_content(token: str) -> list[str]:
    """What the other side of a pair must have too: a class, a literal, or the values of the token's digits."""
    if not (_MAY_BE_FIXED(token) or MAY_HOLD_LITERAL(token)):
        return []
    if token in CLASS_TOKENS:
        return [token]
    word = unescape(token).replace(INNER_SPACE, " ")
    if LITERAL.fullmatch(word) or (len(word) > 1 and not {"{", "}"}.isdisjoint(word)):
        return [word]
    return [value_of(number) for number in _NUMBERS.findall(word)]


@dataclass(frozen=True)
class NumberWords:
    """The words that the corpus links with one value, such as "March" with 3. Each maps to its value."""

    source: dict[str, str] = field(default_factory=dict)
    target: dict[str, str] = field(default_factory=dict)

    @classmethod
    def learn(cls, links: Iterable[tuple[str, str, int]], source_counts: Counter[str]) -> "NumberWords":
        """`links` has pairs of tokens of which one is a number, and how often each pair is linked."""
        by_source: dict[str, Counter[str]] = defaultdict(Counter)
        by_target: dict[str, Counter[str]] = defaultdict(Counter)
        for source, target, count in links:
            if source.isdecimal() and _is_a_word(target):
                by_target[target][value_of(source)] += count
            elif target.isdecimal() and _is_a_word(source):
                by_source[source][value_of(target)] += count
        source_words = {
            word: value
            for word, value, count in _of_one_value(by_source)
            if count >= max(_FEWEST_LINKS, _SHARE_OF_WORD * source_counts[word])
            and (is_small(value) or has_numerals(word))
        }
        target_words = {
            word: value
            for word, value, count in _of_one_value(by_target)
            if is_small(value) and count >= max(_FEWEST_LINKS, _SHARE_OF_NUMBER * source_counts[value])
        }
        return cls(source_words, target_words)

    def save(self, folder: Path) -> None:
        write_text(folder / _FILE, json.dumps(asdict(self), ensure_ascii=False, sort_keys=True))

    @classmethod
    def load(cls, folder: Path) -> "NumberWords":
        return cls(**json.loads((folder / _FILE).read_bytes()))

    def is_conserved(self, source: Sequence[str], target: Sequence[str]) -> bool:
        given, written = content_of(source), content_of(target)
        if given == written:
            return True
        lost = given - written - Counter(self.target[word] for word in target if word in self.target)
        invented = written - given - Counter(self.source[word] for word in source if word in self.source)
        return not lost and not invented


def content_of(tokens: Sequence[str]) -> Counter[str]:
    return Counter(content for token in tokens for content in fixed_content(token))


def _is_a_word(token: str) -> bool:
    return token[0].isalpha() and not fixed_content(token)


def has_numerals(word: str) -> bool:
    """As Chinese and Japanese write numbers in letters."""
    return word.isalpha() and any(map(str.isnumeric, word))


def _of_one_value(values_by_word: dict[str, Counter[str]]) -> Iterable[tuple[str, str, int]]:
    """Leaves out a word that stands beside any number, such as an article."""
    for word, values in values_by_word.items():
        ((value, count),) = values.most_common(1)
        if count >= _SHARE_AMONG_NUMBERS * values.total():
            yield word, value, count
