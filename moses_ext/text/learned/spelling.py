"""How the target language spells its words: their capitals, and its apostrophe."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from moses_ext.text.learned.context_counts import ContextCounts
from moses_ext.text.learned.lines import Line
from moses_ext.text.learned.pairing import pair_up
from moses_ext.text.learned.sentences import ends_sentence

# How many occurrences the word's overall counts are worth beside those in one context.
_PRIOR_WEIGHT = 1.0
CONTEXTS = ("{other} >{token}", "{token}< {other}", "{other}:{token}", "{other} ={token}", "{other}:{token}")
"""With the token before, the one after, the case of the word before, the origin's token, and the kind of line."""

Counts = dict[str, dict[str, int]]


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

    `forms` is {token: {spelling: count}}. `contexts` counts the same for a token in a context, kept only where that may
    decide. A capital that only starts a sentence, or stands in a line of capitals, says nothing about its word and
    is not counted.
    """

    forms: Counts = field(default_factory=dict)
    contexts: ContextCounts = field(default_factory=ContextCounts)
    apostrophes: dict[str, int] = field(default_factory=dict)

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
        spellings, priors = list(forms), np.array(list(forms.values())) / sum(forms.values())
        seen = self.contexts.table(_contexts(tokens, position, word_before, origin), spellings)
        return spellings[int((priors * (seen / priors + _PRIOR_WEIGHT).prod(axis=0)).argmax())]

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


def _contexts(tokens: Sequence[str], position: int, word_before: str, origin: Origin) -> list[str]:
    others = (
        tokens[position - 1] if position else "",
        tokens[position + 1] if position + 1 < len(tokens) else "",
        "upper" if position > 1 and word_before[:1].isupper() else "other",
        origin.token,
        "title" if origin.is_title else "text",
    )
    return [
        context.format(other=other, token=tokens[position]) for context, other in zip(CONTEXTS, others, strict=True)
    ]
