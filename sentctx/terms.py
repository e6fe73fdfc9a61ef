"""Tokens to terms, and sentences to binary bags of terms (Costa-jussà et al. 2014, section 4.1)."""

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
import Stemmer

from sentctx.sparse import SparseRows, starts_of
from sentctx.storage import read_json, write_json

Sentences = Sequence[Sequence[str]]

PAPER_CUT = 20
_SENTENCES_PER_CUT = 2000
_CACHED_TOKENS = 1 << 17


def frequency_cut(sentences: int, highest: int) -> int:
    """The fewest sentences that a term must occur in: one per 2,000 of the corpus, up to `highest`."""
    return min(highest, max(1, sentences // _SENTENCES_PER_CUT))


def _plain(token: str) -> str:
    return unicodedata.normalize("NFC", html.unescape(token).lower()).replace("’", "'")


class Analyser:
    """Unescapes, lowercases and stems tokens. Given a stop list, it drops its words and punctuation."""

    def __init__(self, language: str, stop_words: Iterable[str] | None) -> None:
        self.language = language
        self.stop_words = None if stop_words is None else frozenset(stop_words)
        self._stemmer_lock = Lock()  # a stemmer has state
        try:
            self._stem = Stemmer.Stemmer(language, 0).stemWord
        except KeyError:
            self._stem = str
        self._term = lru_cache(_CACHED_TOKENS)(self._analyse)

    @classmethod
    def for_language(cls, language: str, *, drop_stop_words: bool) -> "Analyser":
        """`language` is an ISO 639-1 code, with or without a region, such as `en` or `pt-BR`."""
        language = re.split(r"[^a-z]", language.strip().lower())[0]
        if not drop_stop_words:
            return cls(language, None)
        from stopwordsiso import stopwords

        return cls(language, map(_plain, stopwords(language)))

    def terms(self, sentence: Sequence[str]) -> set[str]:
        if isinstance(sentence, str):
            raise TypeError(f"a sentence is a sequence of tokens, not a string: split {sentence[:40]!r}")
        return set(map(self._term, sentence)) - {""}

    def _analyse(self, token: str) -> str:
        word = _plain(token)
        if self.stop_words is not None:
            # Tokenisers leave the apostrophe on a clitic ('s, l'); stop lists mostly do not.
            is_stop_word = word in self.stop_words or word.strip("'") in self.stop_words
            if is_stop_word or not any(map(str.isalnum, word)):
                return ""
        with self._stemmer_lock:
            return self._stem(word) or word


class Vocabulary:
    """The terms that an encoder knows, commonest first."""

    def __init__(self, analyser: Analyser, terms: list[str]) -> None:
        self.analyser = analyser
        self.terms = terms

    def __len__(self) -> int:
        return len(self.terms)

    @classmethod
    def collect(
        cls, sentences: Sentences, language: str, *, paper: bool, cut: int, most: int | None = None
    ) -> "Vocabulary":
        """The paper's terms; or else, with stop words kept, the `most` commonest that pass `cut`."""
        analyser = Analyser.for_language(language, drop_stop_words=paper)
        least = frequency_cut(len(sentences), PAPER_CUT if paper else cut)
        frequencies = Counter(chain.from_iterable(map(analyser.terms, sentences)))
        ranked = sorted((-count, term) for term, count in frequencies.items() if count >= least)
        return cls(analyser, [term for _, term in ranked[: None if paper else most]])

    def with_terms_of(self, sentences: Sentences) -> "Vocabulary":
        """A vocabulary in which the old terms keep their ids."""
        new = set(chain.from_iterable(map(self.analyser.terms, sentences))) - self._ids.keys()
        return Vocabulary(self.analyser, self.terms + sorted(new))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self.terms, range(len(self)), strict=True))

    def bags(self, sentences: Sentences) -> SparseRows:
        """One row per sentence, with a 1 for each known term, in order of id."""
        ids, terms = self._ids, self.analyser.terms
        bags = [sorted([ids[term] for term in terms(sentence) if term in ids]) for sentence in sentences]
        columns = np.fromiter(chain.from_iterable(bags), np.int32)
        return SparseRows(starts_of(list(map(len, bags))), columns, np.ones(len(columns), np.float32))

    def save(self, folder: Path) -> None:
        # The stop list is stored, so that a new edition of it cannot change a trained model.
        stop_words = self.analyser.stop_words
        write_json(
            folder / "terms.json",
            language=self.analyser.language,
            stop_words=None if stop_words is None else sorted(stop_words),
            terms=self.terms,
        )

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        language, stop_words, terms = read_json(folder / "terms.json", "language", "stop_words", "terms")
        return cls(Analyser(language, stop_words), terms)
