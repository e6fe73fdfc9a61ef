"""The memory-mapped corpus index, which finds a sentence's pairs and the training sentences behind them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.index.lexicon import sources_of
from moses_ext.native import _core
from moses_ext.text.numbered import NumberedText
from moses_ext.util.arrays import Arrays, load_arrays, load_words

TRANSLATION_SCORES = 4
MAX_PHRASE_LENGTH = 10
MAX_CHART_SPAN = 20
EXACT_UP_TO = 100_000  # sentence pairs


@dataclass(frozen=True)
class Extraction:
    hierarchical: bool = False
    empty_targets: bool = False
    """Add a rule that translates an unaligned source word into nothing."""
    pair_limit: int = 0
    """How many of its most frequent pairs a stored source side keeps, for rules or a large corpus; 0 keeps all."""

    @classmethod
    def load(cls, folder: Path) -> "Extraction":
        """That of a stored index."""
        return cls(**json.loads((folder / "index.json").read_text())["extraction"])

    def estimates(self, sentences: int) -> bool:
        """Whether a corpus of this size has its frequent sources' pairs limited, and their occurrences sampled."""
        return self.pair_limit > 0 and is_large(sentences)


def is_large(sentences: int) -> bool:
    return sentences > EXACT_UP_TO


def sentence_hash(tokens: Sequence[str]) -> int:
    return int.from_bytes(blake2b(" ".join(tokens).encode(), digest_size=8).digest())


def sentence_hashes(sentences: Iterable[Sequence[str]]) -> NDArray[np.uint64]:
    return np.fromiter(map(sentence_hash, sentences), np.uint64)


class CorpusIndex:
    """Opens a folder that `build_index` wrote. It trusts the arrays: see `check_index`."""

    def __init__(self, folder: Path) -> None:
        facts = json.loads((folder / "index.json").read_text())
        arrays = load_arrays(folder)
        source, target = (
            NumberedText(load_words(folder / f"{side}_words.txt"), arrays[side], arrays[f"{side}_starts"])
            for side in ("source", "target")
        )
        extraction = Extraction(**facts["extraction"])
        self._open(source, target, arrays, load_arrays(folder / "frequent"), extraction, facts["discounts"])

    @classmethod
    def beside(
        cls, large: "CorpusIndex", source: NumberedText, target: NumberedText, arrays: Arrays, frequent: Arrays
    ) -> "CorpusIndex":
        """An index in memory, which extracts and discounts as `large` does."""
        index = cls.__new__(cls)
        index._open(source, target, arrays, frequent, large.extraction, large._discounts)
        return index

    def _open(
        self,
        source: NumberedText,
        target: NumberedText,
        arrays: Arrays,
        frequent: Arrays,
        extraction: Extraction,
        discounts: Sequence[float],
    ) -> None:
        self.source, self.target, self.extraction, self._discounts = source, target, extraction, discounts
        self.alignment = Alignment(arrays["links"], arrays["link_starts"])
        self.source_vocabulary = _core.Vocabulary(self.source.words)
        self._target_vocabulary = _core.Vocabulary(self.target.words)
        self.corpus = _core.Corpus(
            arrays,
            self.source_vocabulary,
            self._target_vocabulary,
            self.extraction.hierarchical,
            self.extraction.empty_targets,
        )
        self.scorer = _core.PairScorer(self.corpus, arrays, discounts)
        stored = _core.PairTable(self._target_vocabulary, TRANSLATION_SCORES, frequent)
        self._index = _core.Index(self.scorer, stored, arrays)
        self._arrays = arrays

    def __len__(self) -> int:
        return len(self.source)

    @property
    def is_compact(self) -> bool:
        """Whether the model of this corpus gives up exact scores for room and time."""
        return self.extraction.estimates(len(self))

    def lookup(self, tokens: Sequence[str], max_span: int = MAX_CHART_SPAN) -> _core.Candidates:
        """Every pair that the sentence can use; a rule may cover up to `max_span` of its words."""
        return self._index.lookup(tokens, max_span)

    def lookup_beyond(self, known: _core.Candidates, tokens: Sequence[str]) -> _core.Candidates:
        """Only the pairs whose source side is not among those that another index has given."""
        return self._index.lookup(tokens, MAX_CHART_SPAN, known)

    def near(self, tokens: Sequence[str], least_rate: float, most: int) -> list[tuple[int, int]]:
        """Rows whose source is like the sentence, each with the edit distance in words. The best come first."""
        found = self._index.near(tokens, least_rate, most).tolist()
        return list(zip(found[::2], found[1::2], strict=True))

    def link_strengths(self, source: Sequence[str], target: Sequence[str]) -> NDArray[np.float32]:
        """[source, target]: the geometric mean of the two words' probabilities of translating each other.

        A word's copy counts as sure.
        """
        return self.scorer.link_strengths(source, target).reshape(len(source), len(target))

    def source_counts(self, tokens: Sequence[str]) -> list[int]:
        """How often the corpus has each."""
        return [int(self._source_counts[word]) if word > 0 else 0 for word in self.source_vocabulary.numbers(tokens)]

    @cached_property
    def _source_counts(self) -> NDArray[np.int64]:
        return self.source.counts()

    def sources_of(self, word: str, least_share: float) -> list[str]:
        """The source words that have this share of a target word's links. It goes through the whole lexicon."""
        (number,) = self._target_vocabulary.numbers([word])
        return [self.source.words[source] for source in sources_of(self._arrays, number, least_share)]

    def has_sentence(self, tokens: Sequence[str]) -> bool:
        """Whether this is the source side of a training pair."""
        wanted = np.uint64(sentence_hash(tokens))
        hashes = self._arrays["sentence_hashes"]
        at = hashes.searchsorted(wanted)
        return bool(at < len(hashes) and hashes[at] == wanted)
