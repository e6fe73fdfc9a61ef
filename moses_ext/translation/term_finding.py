"""Finds a glossary's terms in a sentence, in any case and inflection."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stopwordsiso import stopwords

from moses_ext.memory.glossary_files import Term
from moses_ext.memory.inflection import Inflection, possible_starts, shared_start
from moses_ext.model.opening import Model
from moses_ext.text.learned.breaks import is_unspaced
from moses_ext.translation.words import source_words


class Occurrence(NamedTuple):
    start: int
    end: int
    terms: Sequence[Term]
    """The rows that apply, any of which will do."""
    is_inflected: bool


class _Row(NamedTuple):
    words: Sequence[str]
    term: Term


class TermFinder:
    def __init__(self, model: Model, terms: Sequence[Term]) -> None:
        self._inflection = Inflection(model.src_lang)
        self._common_words = stopwords(model.src_lang)
        self._rows: dict[str, list[_Row]] = defaultdict(list)
        for term in dict.fromkeys(terms):
            if words := source_words(model.codec.read(term.source, whole=True)):
                first = _folded(words[0])
                self._rows[first[0] if is_unspaced(first[0]) else shared_start(first)].append(_Row(words, term))

    def find(self, words: Sequence[str]) -> Iterator[Occurrence]:
        """`words` are a sentence's, as it spells them. Of terms that overlap, the first and then the longest counts."""
        start = 0
        while start < len(words):
            first = _folded(words[start])
            keys = [first[0]] if is_unspaced(first[0]) else possible_starts(first)
            by_fit: dict[tuple[int, bool, bool], list[Term]] = defaultdict(list)
            for row in (row for key in keys for row in self._rows.get(key, ())):
                if fit := self._fit(row, words[start:]):
                    by_fit[fit].append(row.term)
            if not by_fit:
                start += 1
                continue
            length, is_same_form, _ = best = max(by_fit)
            yield Occurrence(start, start + length, by_fit[best], not is_same_form)
            start += length

    def _fit(self, row: _Row, words: Sequence[str]) -> tuple[int, bool, bool] | None:
        """How many of the first `words` are the term, whether they have its very form, and whether its case too."""
        if any(is_unspaced(word[0]) for word in row.words):
            # Such text may be cut otherwise in a sentence than alone.
            wanted, joined = _folded("".join(row.words)), ""
            for length, word in enumerate(words, 1):
                joined += _folded(word)
                if joined == wanted:
                    return length, True, True
                if not wanted.startswith(joined):
                    break
            return None
        found, wanted_words = (list(map(_folded, side[: len(row.words)])) for side in (words, row.words))
        if len(found) < len(wanted_words) or not all(map(self._inflection.is_form_of, found, wanted_words)):
            return None
        is_untranslated = row.term.source == row.term.target
        if is_untranslated and not found[-1].startswith(wanted_words[-1]):  # Windows is no form of window
            return None
        if row.term.source.isupper() and not words[0].isupper() and " ".join(found) in self._common_words:  # IT, it
            return None
        return len(found), found == wanted_words, list(words[: len(found)]) == list(row.words)


def _folded(word: str) -> str:
    return word.casefold().replace("’", "'")
