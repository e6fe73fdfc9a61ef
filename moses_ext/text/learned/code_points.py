"""Which code points the target corpus uses for a letter that Unicode can encode in several ways."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import regex

_LETTER_WITH_MARKS = regex.compile(r"\P{M}\p{M}*")


@dataclass
class CodePoints:
    """Tokens are in NFC. A corpus may not be, as with a precomposed ज़ or য়, and its scorers tell the two apart."""

    forms: dict[str, dict[str, int]] = field(default_factory=dict)
    """For a letter with its marks, in NFC: how often each encoding of it occurs. Only if one is not NFC."""

    def updated(self, lines: Sequence[str]) -> "CodePoints":
        if not self.forms and all(unicodedata.is_normalized("NFC", line) for line in lines):
            return self
        forms: dict[str, Counter[str]] = defaultdict(Counter, {key: Counter(old) for key, old in self.forms.items()})
        for word, count in Counter(word for line in lines for word in line.split() if not word.isascii()).items():
            for letter in _LETTER_WITH_MARKS.findall(word):
                forms[unicodedata.normalize("NFC", letter)][letter] += count
        return CodePoints({key: dict(counts) for key, counts in forms.items() if counts.keys() != {key}})

    def encode(self, word: str) -> str:
        if not self._usual:
            return word
        return _LETTER_WITH_MARKS.sub(lambda letter: self._usual.get(letter[0], letter[0]), word)

    @cached_property
    def _usual(self) -> dict[str, str]:
        commonest = {key: max(sorted(counts), key=counts.__getitem__) for key, counts in self.forms.items()}
        return {key: form for key, form in commonest.items() if form != key}
