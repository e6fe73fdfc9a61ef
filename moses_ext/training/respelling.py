"""Rewrites the target side of a corpus in the spelling of the development text."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np
import regex

from moses_ext.text.learned.case import capitalised, first_letter_case, lower, upper
from moses_ext.text.learned.word_rules import learn_word_rules
from moses_ext.training.spelling_rules import Rule, learn_rules, respelled
from moses_ext.training.subcorpora import Subcorpora
from moses_ext.training.typography import Typography, closed_up, describe_gaps
from moses_ext.util.progress import log, step

_MOST_WORDS = 30_000


def in_spelling_of(
    dev: Sequence[str], source: Sequence[str], target: Sequence[str], subcorpora: Subcorpora, language: str
) -> list[str]:
    """The lines of `target`, changed first by rules that hold for all of them, then by those of each corpus."""
    lines, speller, typography = list(target), _Speller(dev, source, language), Typography(dev, language)
    scopes = {"the corpus": list(range(len(lines)))}
    if len(subcorpora.names) > 1:
        scopes |= {name: np.flatnonzero(subcorpora.rows_of(name)).tolist() for name in subcorpora.names}

    def change(changed: Mapping[int, str], report: str) -> None:
        if count := sum(line != lines[row] for row, line in changed.items()):
            log.info("Respelled %s lines of %s.", f"{count:,}", report)
        for row, line in changed.items():
            lines[row] = line

    with step("Comparing spellings"):
        # Spaces come first, since they may have cut words apart.
        for name, rows in scopes.items():
            if gaps := typography.needless_gaps(lines[row] for row in rows):
                change({row: closed_up(lines[row], gaps) for row in rows}, f"{name}: {describe_gaps(gaps)}")
        for name, rows in scopes.items():
            if rules := speller.rules_for(lines[row] for row in rows):
                rewritten = {row: speller.rewritten(lines[row], source[row], rules) for row in rows}
                change(rewritten, f"{name}: {', '.join(map(str, rules))}")
        with_apostrophes = dict(enumerate(map(typography.with_apostrophes, lines)))
        change(with_apostrophes, f"the corpus: {typography.apostrophe} as the apostrophe")
        change(dict(enumerate(map(typography.with_capital, lines, source))), "the corpus: a capital at the start")
    return lines


class _Speller:
    """Names and loans keep the source's spelling, so they teach no rule and undergo none."""

    def __init__(self, dev: Sequence[str], source: Sequence[str], language: str) -> None:
        self._language = language
        word_rules = learn_word_rules(dev, language)
        symbols = regex.escape(f"'’{word_rules.initial}{word_rules.final}")
        self._word = regex.compile(rf"[\p{{L}}\p{{M}}{symbols}]+")
        self._foreign, self._dev_words = self._words(source), self._words(dev)
        self._respelled = cache(respelled)

    def rules_for(self, lines: Iterable[str]) -> tuple[Rule, ...]:
        return tuple(learn_rules(self._commonest_native(self._words(lines)), self._commonest_native(self._dev_words)))

    def rewritten(self, line: str, source_line: str, rules: tuple[Rule, ...]) -> str:
        copied = self._words([source_line])

        def rewrite(match: regex.Match[str]) -> str:
            word = self._plain(match[0])
            new = word if word in copied or word in self._dev_words else self._respelled(word, rules)
            return match[0] if new == word else self._written_as(match[0], new)

        return self._word.sub(rewrite, line)

    def _written_as(self, old: str, new: str) -> str:
        if "’" in old:
            new = new.replace("'", "’")
        if old.isupper() and len(old) > 1:
            return upper(new, self._language)
        return capitalised(new, self._language) if first_letter_case(old) == "upper" else new

    def _commonest_native(self, words: Counter[str]) -> list[str]:
        return [word for word, _ in words.most_common(_MOST_WORDS) if word not in self._foreign]

    def _words(self, lines: Iterable[str]) -> Counter[str]:
        return Counter(word for line in lines for word in self._word.findall(self._plain(line)))

    def _plain(self, text: str) -> str:
        return lower(unicodedata.normalize("NFC", text), self._language).replace("’", "'")
