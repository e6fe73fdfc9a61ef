"""Tells another form of a term from another word that is spelled like it, such as "Nutzen" beside "Nutzer"."""

from collections.abc import Sequence
from functools import lru_cache

from moses_ext.index.lookup import CorpusIndex
from moses_ext.memory.inflection import Inflection

_LEAST_SHARE = 0.1  # Of a word's links. A rarer source is taken for a slip of the aligner.
_CACHED_WORDS = 10_000


class Senses:
    def __init__(self, index: CorpusIndex, source_language: str) -> None:
        self._sources_of = lru_cache(_CACHED_WORDS)(lambda word: index.sources_of(word, _LEAST_SHARE))
        self._inflection = Inflection(source_language)

    def may_be_one(self, word: str, term: str, source: Sequence[str]) -> bool:
        """Whether `word` translates what `term` does, in the corpus or as the glossary's target for `source`.

        A word of which the corpus tells nothing may.
        """
        own, terms = self._sources_of(word), [*source, *self._sources_of(term)]
        return not own or any(self._inflection.is_form_of(one, other) for one in own for other in terms)
