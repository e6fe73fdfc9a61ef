"""Where the spaces go between the words of a translation.

The target language's habits decide, except where the source shows how a symbol, a placeholder or a copied
stretch was spaced. No detokeniser can tell `a|b` from `a | b` by the tokens alone.
"""

import unicodedata
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Generic, TypeVar

from moses_ext.text.fixed.literals import is_literal, is_tag

T = TypeVar("T")

_CLOSING = frozenset(".,:;?!%)]}…।॥،؛؟۔°®™")
_OPENING = frozenset("([{¿¡$£¥₹#")
_JOINING = frozenset("/")
_QUOTES = frozenset("\"'`„“”‚‘’«»‹›")
# The opening quotes that each quote can close. Any other closes only itself.
_CLOSES = {"“": "„", "‘": "‚", "”": "“„”", "’": "‘‚", "»": "«", "«": "»", "›": "‹", "‹": "›", "„": "", "‚": ""}
_SPACED_IN_FRENCH = frozenset(":;?!%«»")
_ELIDING = frozenset(["fr", "it", "ca", "ga"])
_WITHOUT_SPACES = frozenset(["zh", "yue", "ja"])


class Occurrences(Generic[T]):
    """What the source had at each occurrence of a key: handed out in order, the last one repeating."""

    def __init__(self, items: Iterable[tuple[Hashable, T]]) -> None:
        self._values: dict[Hashable, deque[T]] = defaultdict(deque)
        for key, value in items:
            self._values[key].append(value)

    def take(self, key: Hashable) -> T | None:
        if values := self._values.get(key):
            return values.popleft() if len(values) > 1 else values[0]
        return None


def spaces_before(
    words: Sequence[str], language: str, source: Sequence[str], source_text: str, source_language: str
) -> list[bool]:
    """For each unescaped word, whether a space comes before it. `source` are the words of `source_text`."""
    spaces = _habitual_spaces(words, language)
    source_spaces = _observed_spaces(source, source_text)
    if source_spaces is None:
        return spaces

    _borrow_beside_symbols(spaces, words, source, source_spaces)

    # French spaces its punctuation, which no other language should take from it or give to it.
    crosses_french = language != source_language and "fr" in (language, source_language)
    pairs = Occurrences(zip(pairwise(word.lower() for word in source), source_spaces[1:], strict=True))
    for i, pair in enumerate(pairwise(word.lower() for word in words), 1):
        space = pairs.take(pair)
        is_french_habit = crosses_french and not _SPACED_IN_FRENCH.isdisjoint(pair)
        if space is not None and not is_french_habit:
            spaces[i] = space
    return spaces


def _borrow_beside_symbols(
    spaces: list[bool], words: Sequence[str], source: Sequence[str], source_spaces: Sequence[bool]
) -> None:
    """Change `spaces` so that each symbol and literal is spaced as it was in the source."""

    def beside(position: int, gap: int, symbol: str) -> bool | None:
        if not 0 <= position < len(source) or _is_wide(source[position][0]):
            return None
        return source_spaces[gap] if _is_wordlike(source[position]) or is_tag(symbol) else None

    sides = Occurrences(
        (word, (beside(i - 1, i, word), beside(i + 1, i + 1, word)))
        for i, word in enumerate(source)
        if _moves_with_its_spacing(word)
    )
    for i, word in enumerate(words):
        left, right = sides.take(word) or (None, None)
        if left is not None and i and _takes_spacing(words[i - 1], left):
            spaces[i] = left
        if right is not None and i + 1 < len(words) and _takes_spacing(words[i + 1], right):
            spaces[i + 1] = right


def _observed_spaces(words: Sequence[str], text: str) -> list[bool] | None:
    """The spaces before `words` in `text`, or None if the words do not spell it."""
    spaces = []
    position = 0
    for word in words:
        has_space = text.startswith(" ", position)
        spaces.append(has_space)
        if has_space:
            position += 1
        if not text.startswith(word, position):
            return None
        position += len(word)
    return spaces


def _habitual_spaces(words: Sequence[str], language: str) -> list[bool]:
    spaces = [True] * (len(words) + 1)
    open_quotes: list[str] = []
    last_seen = {word: i for i, word in enumerate(words)}
    for i, word in enumerate(words):
        previous = words[i - 1] if i else ""
        if language == "fr" and word in _SPACED_IN_FRENCH:
            continue
        if word == "%":
            if previous[-1:].isdigit():
                spaces[i] = False
        elif word in _QUOTES:
            if _opens(word, previous, open_quotes, recurs=last_seen[word] > i, ends_line=i + 1 == len(words)):
                spaces[i + 1] = False
            else:
                spaces[i] = False
        elif _CLOSING.issuperset(word) or (language == "en" and word[0] == "'") or word.startswith("</"):
            spaces[i] = False
        elif word in _OPENING or (language in _ELIDING and word.endswith("'")):
            spaces[i + 1] = False
        elif word in _JOINING or (len(word) == 1 and _is_wide(word) and not word.isalnum()):
            spaces[i] = spaces[i + 1] = False
        if language in _WITHOUT_SPACES and previous and _run_together(previous, word):
            spaces[i] = False
    spaces[0] = False
    return spaces[: len(words)]


def _opens(quote: str, previous: str, open_quotes: list[str], recurs: bool, ends_line: bool) -> bool:
    """Whether `quote` belongs to the word after it. Keeps `open_quotes` up to date."""
    if open_quotes and open_quotes[-1] in _CLOSES.get(quote, quote):
        open_quotes.pop()
        return False
    possessive = quote == "'" and previous.endswith("s") and not recurs
    if possessive or ends_line or quote == "’" or (quote == "”" and not recurs):
        return False
    open_quotes.append(quote)
    return True


def _run_together(first: str, second: str) -> bool:
    """Chinese and Japanese take a space only beside a word in another script."""
    return any(
        _is_wide(one) and (_is_wide(other) or other.isdigit() or other in _QUOTES or other in "%…—")
        for one, other in [(first[-1], second[0]), (second[0], first[-1])]
    )


def _is_wide(character: str) -> bool:
    is_hangul_or_emoji = "\uac00" <= character <= "\ud7a3" or unicodedata.category(character) == "So"
    return unicodedata.east_asian_width(character) in "WF" and not is_hangul_or_emoji


def _is_wordlike(word: str) -> bool:
    return word[0].isalnum() or is_literal(word)


def _takes_spacing(neighbour: str, space: bool) -> bool:
    return not space or (_is_wordlike(neighbour) and not _is_wide(neighbour[0]))


def _moves_with_its_spacing(word: str) -> bool:
    if is_literal(word):
        return True
    return not (any(map(str.isalnum, word)) or word in _QUOTES or word in _CLOSING or word in "$£¥₹€")
