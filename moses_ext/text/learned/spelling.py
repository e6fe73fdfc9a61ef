"""How the target language spells its words: their capitals, and its apostrophe."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import starmap
from typing import NamedTuple

from moses_ext.text.learned.case import first_letter_case
from moses_ext.text.learned.lines import Line
from moses_ext.text.learned.pairing import pair_up
from moses_ext.text.learned.sentences import ends_sentence, first_words

# How many occurrences the word's overall counts are worth beside those in one context.
_PRIOR_WEIGHT = 1.0
# A context that only shows the usual spelling is stored if it is this common, and the word has this share of others.
_FEWEST_IN_USUAL_CONTEXT, _LEAST_SHARE_OF_OTHERS = 3, 0.02

Counts = dict[str, dict[str, int]]
LinksOf = Callable[[int], Iterable[Sequence[int]]]
"""From a pair's row to its word links, as (source position, target position)."""


class Origin(NamedTuple):
    """What a word translates."""

    token: str
    """The first source token that it is linked to; empty if there is none."""
    is_title: bool


def is_title(source: Line) -> bool:
    """A line that ends no sentence, such as a heading or an entry of a list."""
    return not any(map(ends_sentence, reversed(source.words)))


@dataclass
class Spelling:
    """Picks a spelling by naive Bayes over the word, its two neighbours, the case of the word before, and its origin.

    `forms` is {token: {spelling: count}}. `contexts` is the same for a token in a context, kept only where that may
    decide. A capital that only starts a sentence, or stands in a line of capitals, says nothing about its word and
    is not counted.
    """

    forms: Counts = field(default_factory=dict)
    contexts: Counts = field(default_factory=dict)
    apostrophes: dict[str, int] = field(default_factory=dict)

    def updated(self, sources: Sequence[Line], lines: Sequence[Line], links_of: LinksOf) -> "Spelling":
        words = Counter(word for line in lines for word in line.words)
        apostrophes = Counter(self.apostrophes)
        for word, count in words.items():
            if len(word) > 1:
                apostrophes.update({mark: count for mark in "'’" if mark in word})
        cased = {word for word in words if word.lower() != word.upper()}
        telling = [[] if _is_all_capitals(line.words) else _telling_positions(line, cased) for line in lines]
        spelled = Counter(
            (line.tokens[at], line.words[at])
            for line, positions in zip(lines, telling, strict=True)
            for at in positions
        )
        forms = _added(self.forms, spelled)
        forms = _added(forms, _own_first_capitals(sources, lines, forms))
        varying = {token for token, spellings in forms.items() if len(spellings) > 1}
        in_context = Counter[tuple[str, str]]()
        for row, line in enumerate(lines):
            if positions := [at for at in _inside_sentences(line, telling[row]) if line.tokens[at] in varying]:
                in_context.update(_spellings_in_context(sources[row], line, links_of(row), positions))
        return Spelling(forms, _deciding(_added(self.contexts, in_context), forms), dict(apostrophes))

    def add_new_words(self, forms: Counts) -> None:
        """In place. Words that it knows stay as they are."""
        for token, spellings in forms.items():
            self.forms.setdefault(token, spellings)

    def spell(self, tokens: Sequence[str], position: int, word_before: str, origin: Origin) -> str | None:
        """How `tokens[position]` is spelled inside a sentence, or None if the word was never seen there.

        `tokens` come from `with_closing_quotes`.
        """
        forms = self.forms.get(tokens[position])
        if not forms:
            return None
        if len(forms) == 1:
            return next(iter(forms))
        total = sum(forms.values())
        seen = [self.contexts.get(context, {}) for context in _contexts(tokens, position, word_before, origin)]

        def score(form: str) -> float:
            prior = forms[form] / total
            return prior * math.prod(counts.get(form, 0) / prior + _PRIOR_WEIGHT for counts in seen)

        return max(forms, key=score)

    def usual(self, token: str) -> str | None:
        forms = self.forms.get(token)
        return max(forms, key=forms.__getitem__) if forms else None

    @cached_property
    def rare_capitals(self) -> int:
        """Among the words that were seen once: those with a capital, less the others."""
        once = (next(iter(forms)) for forms in self.forms.copy().values() if sum(forms.values()) == 1)
        return sum(1 if word[0].isupper() else -1 for word in once)

    def with_apostrophe(self, word: str) -> str:
        """With the corpus's usual apostrophe inside the word."""
        if len(word) == 1 or not self.apostrophes:
            return word
        usual = max(sorted(self.apostrophes), key=self.apostrophes.__getitem__)
        return word.replace("’", "'").replace("'", usual)


def with_closing_quotes(tokens: Sequence[str], words: Sequence[str]) -> Sequence[str]:
    """Straight quotes that close are told from those that open, after which a capital is far likelier."""
    if '"' not in words and "'" not in words:
        return tokens
    closing = {position for _, position in pair_up(words).pairs if words[position] in "\"'"}
    return ["”" if position in closing else token for position, token in enumerate(tokens)]


def _telling_positions(line: Line, cased: set[str]) -> list[int]:
    """Where a word's case is its own. A sentence's first word tells only if it is not simply capitalised."""
    starts = first_words(line.words)
    return [
        position
        for position, word in enumerate(line.words)
        if word in cased and position not in line.kinds and not (position in starts and _is_simply_capitalised(word))
    ]


def _inside_sentences(line: Line, positions: Sequence[int]) -> list[int]:
    """Where a sentence starts, or may after an abbreviation such as "etc.", a capital says nothing of its context."""
    starts = first_words(line.words)
    return [position for position in positions if position not in starts and line.words[position - 1][-1] != "."]


def _own_first_capitals(sources: Sequence[Line], lines: Sequence[Line], known: Counts) -> Counter[tuple[str, str]]:
    """For words that only ever come first: a capital is their own where the source starts without one."""
    return Counter(
        (line.tokens[0], line.words[0])
        for source, line in zip(sources, lines, strict=True)
        if line.words and line.tokens[0] not in known and _is_simply_capitalised(line.words[0])
        if 0 not in line.kinds and source.words and source.words[0].islower()
    )


def _is_simply_capitalised(word: str) -> bool:
    return first_letter_case(word) == "upper" and sum(map(str.isupper, word)) <= 1


def _is_all_capitals(words: Sequence[str]) -> bool:
    """Titles With Capitals do count, since names are written so."""
    return not any(not word.isupper() and word.lower() != word.upper() for word in words) and len(words) >= 3


def _spellings_in_context(
    source: Line, line: Line, links: Iterable[Sequence[int]], positions: Sequence[int]
) -> Iterator[tuple[str, str]]:
    tokens, in_title = with_closing_quotes(line.tokens, line.words), is_title(source)
    first_linked: dict[int, str] = {}
    for given, written in links:
        first_linked.setdefault(written, source.tokens[given])
    for at in positions:
        for context in _contexts(tokens, at, line.words[at - 1], Origin(first_linked.get(at, ""), in_title)):
            yield context, line.words[at]


def _deciding(contexts: Counts, forms: Counts) -> Counts:
    """Those that show an unusual spelling, or speak clearly for the usual one of a word that often has another."""
    usual, contested = set(), set()
    for spellings in forms.values():
        form = max(spellings, key=spellings.__getitem__)
        usual.add(form)
        if 1 - spellings[form] / sum(spellings.values()) > _LEAST_SHARE_OF_OTHERS:
            contested.add(form)

    def decides(form: str, count: int) -> bool:
        return form not in usual or (form in contested and count >= _FEWEST_IN_USUAL_CONTEXT)

    return {context: seen for context, seen in contexts.items() if any(starmap(decides, seen.items()))}


def _contexts(tokens: Sequence[str], position: int, word_before: str, origin: Origin) -> tuple[str, ...]:
    token = tokens[position]
    before = tokens[position - 1] if position else ""
    after = tokens[position + 1] if position + 1 < len(tokens) else ""
    case_before = "upper" if position > 1 and word_before[:1].isupper() else "other"
    kind = "title" if origin.is_title else "text"
    neighbours = f"{before} >{token}", f"{token}< {after}", f"{case_before}:{token}"
    return *neighbours, f"{origin.token} ={token}", f"{kind}:{token}"


def _added(old: Counts, new: Counter[tuple[str, str]]) -> Counts:
    counts: Counts = defaultdict(dict, {key: dict(forms) for key, forms in old.items()})
    for (key, word), count in new.items():
        form = word.replace("’", "'")
        counts[key][form] = counts[key].get(form, 0) + count
    return dict(counts)
