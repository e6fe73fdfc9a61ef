"""Tokens to terms, and sentences to binary bags of terms (Costa-jussà et al. 2014, section 4.1).

A token that is unescaped, lowercased and normalised is a word, and a word's stem is its term.
"""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from threading import Lock

import numpy as np

from sentctx.sparse import SparseRows, starts_of
from sentctx.stemming import load_stemmer, were_stemmed
from sentctx.storage import read_json, write_json
from sentctx.words import WordTable

Sentences = Sequence[Sequence[str]]

PAPER_CUT = 20
_SENTENCES_PER_CUT = 2000
_CACHED_TOKENS = 1 << 17
_NO_TERM = -1
_TERMS_FILE = "terms.json"
# The stemmers and the stop lists know Norwegian's two written forms as one language, and know no withdrawn codes.
_USUAL_CODES = {"nb": "no", "nn": "no", "nob": "no", "nno": "no", "in": "id", "ji": "yi", "mo": "ro", "sh": "sr"}


def frequency_cut(sentences: int, highest: int) -> int:
    """The fewest sentences that a term must occur in: one per 2,000 of the corpus, up to `highest`."""
    return min(highest, max(1, sentences // _SENTENCES_PER_CUT))


def _word_of(token: str) -> str:
    return unicodedata.normalize("NFC", html.unescape(token).lower()).replace("’", "'")


def _tokens(sentence: Sequence[str]) -> Sequence[str]:
    if isinstance(sentence, str):
        raise TypeError(f"a sentence is a sequence of tokens, not a string: split {sentence[:40]!r}")
    return sentence


def _distinct_tokens(sentences: Sentences) -> set[str]:
    return set(chain.from_iterable(map(_tokens, sentences)))


class Analyser:
    """Works out terms with the installed stemmer of that name. Given a stop list, it drops that and punctuation."""

    def __init__(self, language: str, stemmer: str | None, stop_words: Iterable[str] | None) -> None:
        self.language = language
        self.stemmer = stemmer
        self.stop_words = None if stop_words is None else frozenset(stop_words)
        self._stem = load_stemmer(stemmer)
        self._stemmer_lock = Lock()
        self.term = lru_cache(_CACHED_TOKENS)(self._term)

    @classmethod
    def for_language(cls, language: str, *, drop_stop_words: bool) -> "Analyser":
        """`language` is an ISO 639-1 code, with or without a region, such as `en` or `pt-BR`."""
        language = re.split(r"[^a-z]", language.strip().lower())[0]
        language = _USUAL_CODES.get(language, language)
        stemmer = language if load_stemmer(language) else None
        if not drop_stop_words:
            return cls(language, stemmer, None)
        from stopwordsiso import stopwords

        return cls(language, stemmer, map(_word_of, stopwords(language)))

    def terms(self, sentence: Sequence[str]) -> set[str]:
        return set(map(self.term, _tokens(sentence))) - {""}

    def _term(self, token: str) -> str:
        """Empty for a token that is dropped."""
        word = _word_of(token)
        if self.stop_words is not None:
            # Tokenisers leave the apostrophe on a clitic ('s, l'); stop lists mostly do not.
            is_stop_word = word in self.stop_words or word.strip("'") in self.stop_words
            if is_stop_word or not any(map(str.isalnum, word)):
                return ""
        if self._stem is None:
            return word
        with self._stemmer_lock:
            return self._stem(word) or word


class Vocabulary:
    """The terms that an encoder knows, commonest first. The analyser is asked only for what `words` lacks."""

    def __init__(self, analyser: Analyser, terms: list[str], words: WordTable) -> None:
        self.analyser = analyser
        self.terms = terms
        self.words = words
        self._term_id = lru_cache(_CACHED_TOKENS)(self._find_term_id)

    def __len__(self) -> int:
        return len(self.terms)

    @classmethod
    def collect(
        cls, sentences: Sentences, language: str, *, paper: bool, cut: int, most: int | None = None
    ) -> "Vocabulary":
        """The paper's terms; or else, with stop words kept, the `most` commonest that pass `cut`."""
        if paper:
            cut, most = PAPER_CUT, None
        analyser = Analyser.for_language(language, drop_stop_words=paper)
        least = frequency_cut(len(sentences), cut)
        frequencies = Counter(chain.from_iterable(map(analyser.terms, sentences)))
        ranked = sorted((-count, term) for term, count in frequencies.items() if count >= least)
        return cls(analyser, [term for _, term in ranked[:most]], WordTable.empty())

    def with_terms_of(self, sentences: Sentences) -> "Vocabulary":
        """A vocabulary that also has the new terms of `sentences`. The old terms keep their ids."""
        unknown = [token for token in _distinct_tokens(sentences) if self._term_id(token) == _NO_TERM]
        new_terms = self.analyser.terms(unknown) - self._ids.keys()
        return Vocabulary(self.analyser, self.terms + sorted(new_terms), self.words)

    def with_words_of(self, sentences: Sentences) -> "Vocabulary":
        """A vocabulary that has on record which term each word of `sentences` has now, or that it has none."""
        term_ids = {_word_of(token): self._term_id(token) for token in _distinct_tokens(sentences)}
        return Vocabulary(self.analyser, self.terms, self.words.with_words(term_ids))

    def bags(self, sentences: Sentences) -> SparseRows:
        """One row per sentence, with a 1 for each known term, in order of id."""
        bags = [sorted(set(map(self._term_id, _tokens(sentence))) - {_NO_TERM}) for sentence in sentences]
        columns = np.fromiter(chain.from_iterable(bags), np.int32)
        return SparseRows(starts_of(list(map(len, bags))), columns, np.ones(len(columns), np.float32))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self.terms, range(len(self)), strict=True))

    def _find_term_id(self, token: str) -> int:
        recorded = self.words.get(_word_of(token))
        if recorded is not None:
            return recorded
        return self._ids.get(self.analyser.term(token), _NO_TERM)

    def save(self, folder: Path) -> None:
        # The stop list is stored, so that a new edition of it cannot change a trained model.
        stop_words = self.analyser.stop_words
        write_json(
            folder / _TERMS_FILE,
            language=self.analyser.language,
            stemmer=self.analyser.stemmer,
            stop_words=None if stop_words is None else sorted(stop_words),
            terms=self.terms,
        )
        self.words.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        stored = read_json(folder / _TERMS_FILE)
        language, terms = stored["language"], stored["terms"]
        if stored["format"] == 1:
            stemmer = language if were_stemmed(terms, language) else None
            words = WordTable.empty()
        else:
            stemmer = stored["stemmer"]
            words = WordTable.load(folder)
        return cls(Analyser(language, stemmer, stored["stop_words"]), terms, words)
