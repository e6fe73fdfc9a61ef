"""How the target language spells its words: their capitals, and its apostrophe."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from moses_ext.text.learned.case import first_letter_case
from moses_ext.text.learned.lines import Line
from moses_ext.text.learned.pairing import pair_up
from moses_ext.text.learned.sentences import first_words

# How many occurrences the word's overall counts are worth beside those in one context.
_PRIOR_WEIGHT = 1.0

Counts = dict[str, dict[str, int]]


@dataclass
class Spelling:
    """Picks a spelling by naive Bayes over the word, its two neighbours, and the case of the word before.

    `forms` is {token: {spelling: count}}. `contexts` is the same for a token in a context, kept only where it was
    seen in another spelling than its usual one. A capital that only starts a sentence, or stands in a heading,
    says nothing about its word and is not counted.
    """

    forms: Counts = field(default_factory=dict)
    contexts: Counts = field(default_factory=dict)
    apostrophes: dict[str, int] = field(default_factory=dict)

    def updated(self, sources: Sequence[Line], lines: Sequence[Line]) -> "Spelling":
        words = Counter(word for line in lines for word in line.words)
        apostrophes = Counter(self.apostrophes)
        for word, count in words.items():
            if len(word) > 1:
                apostrophes.update({mark: count for mark in "'’" if mark in word})
        cased = {word for word in words if word.lower() != word.upper()}
        telling = [
            (line, with_closing_quotes(line.tokens, line.words), _telling_positions(line, cased))
            for line in lines
            if not _is_heading(line.words)
        ]
        spelled = Counter((line.tokens[at], line.words[at]) for line, _, positions in telling for at in positions)
        forms = _added(self.forms, spelled)
        forms = _added(forms, _own_first_capitals(sources, lines, forms))
        varying = {token for token, spellings in forms.items() if len(spellings) > 1}
        in_context = Counter(
            (context, line.words[at])
            for line, tokens, positions in telling
            for at in _inside_sentences(line, positions)
            if line.tokens[at] in varying
            for context in _contexts(tokens, at, line.words[at - 1])
        )
        usual = {max(spellings, key=spellings.__getitem__) for spellings in forms.values()}
        contexts = _added(self.contexts, in_context)
        unusual = {context: spellings for context, spellings in contexts.items() if not usual >= spellings.keys()}
        return Spelling(forms, unusual, dict(apostrophes))

    def spell(self, tokens: Sequence[str], position: int, word_before: str) -> str | None:
        """How `tokens[position]` is spelled inside a sentence, or None if the word was never seen there.

        `tokens` come from `with_closing_quotes`.
        """
        forms = self.forms.get(tokens[position])
        if not forms:
            return None
        if len(forms) == 1:
            return next(iter(forms))
        total = sum(forms.values())
        seen = [self.contexts.get(context, {}) for context in _contexts(tokens, position, word_before)]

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
        once = (next(iter(forms)) for forms in self.forms.values() if sum(forms.values()) == 1)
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


def _is_heading(words: Sequence[str]) -> bool:
    """All in capitals. Titles With Capitals do count, since names are written so."""
    return not any(not word.isupper() and word.lower() != word.upper() for word in words) and len(words) >= 3


def _contexts(tokens: Sequence[str], position: int, word_before: str) -> tuple[str, str, str]:
    token = tokens[position]
    before = tokens[position - 1] if position else ""
    after = tokens[position + 1] if position + 1 < len(tokens) else ""
    case_before = "upper" if position > 1 and word_before[:1].isupper() else "other"
    return f"{before} >{token}", f"{token}< {after}", f"{case_before}:{token}"


def _added(old: Counts, new: Counter[tuple[str, str]]) -> Counts:
    counts: Counts = defaultdict(dict, {key: dict(forms) for key, forms in old.items()})
    for (key, word), count in new.items():
        form = word.replace("’", "'")
        counts[key][form] = counts[key].get(form, 0) + count
    return dict(counts)
