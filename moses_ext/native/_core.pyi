from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
MAX_INPUT_LENGTH: int
MAX_LANGUAGE_MODELS: int

class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None: ...
    def __len__(self) -> int: ...
    def words(self) -> list[str]: ...
    def numbers(self, words: Sequence[str], /) -> list[int]:
        """-1 for a word that it lacks."""

class LineReader:
    def feed(self, block: bytes) -> None:
        """Parse whole lines. A ValueError's message starts with the line's number."""

class LanguageModel:
    order: int
    vocabulary: Vocabulary
    def __init__(self, vocabulary: Vocabulary, arrays: Arrays) -> None: ...
    def arrays(self) -> Arrays: ...
    def sentence_scores(self, words: Sequence[str]) -> NDArray[np.float32]:
        """ln p of each word, and of the sentence's end."""
    def row_scores(self, words: NDArray[np.int32]) -> NDArray[np.float32]:
        """ln p of the last word of each row, given the others."""
    def rows(self, order: int) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
        """The n-grams of one order, with log10 probabilities and back-offs."""

class NgramCollector:
    def __init__(self, vocabulary: Vocabulary) -> None: ...
    def reserve(self, count: int) -> None: ...
    def add(
        self, words: NDArray[np.int32], log_probabilities: NDArray[np.float32], backoffs: NDArray[np.float32]
    ) -> None: ...
    def compile(self) -> LanguageModel: ...

class ArpaReader(LineReader):
    def finish(self) -> LanguageModel: ...

def format_arpa(
    vocabulary: Vocabulary,
    words: NDArray[np.int32],
    log_probabilities: NDArray[np.float32],
    backoffs: NDArray[np.float32],
) -> bytes: ...

class PairTable:
    sources: int
    def __init__(self, target_words: Vocabulary, width: int, arrays: Arrays = ...) -> None:
        """Without `arrays`, it is empty."""
    def arrays(self) -> Arrays: ...

class Candidates:
    """One sentence's pairs, grouped by source side. Scores are natural logs; files hold their exponentials."""

    @staticmethod
    def whole(table: PairTable, source_words: Vocabulary, first: int, last: int) -> Candidates: ...
    def __len__(self) -> int: ...
    def pair(self, row: int) -> tuple[list[str], list[str], list[float], list[float], list[tuple[int, int]]]:
        """Source, target (gaps are [X1] and [X2]), scores, reordering scores and links."""
    def rule_types(self) -> NDArray[np.uint8]:
        """0 for a phrase pair, 1 for a rule with gaps, 2 for an empty target."""
    def occurrences(self) -> tuple[NDArray[np.uint32], NDArray[np.float32], NDArray[np.int64], NDArray[np.int64]]:
        """The fields of `sentctx.Origins`. Only pairs that `Index.lookup` found have them."""
    def sampled_occurrences(
        self, most: int, kept: NDArray[np.uint32]
    ) -> tuple[NDArray[np.uint32], NDArray[np.float32], NDArray[np.int64], NDArray[np.int64]]:
        """The same, but a pair in more than `most` sentences has those in `kept` (sorted) and a weighted sample."""
    def with_columns(self, values: NDArray[np.float32], keep_table_scores: bool = True) -> Candidates:
        """With these pairs x columns scores in place of any that were added before."""
    def source_sums(self, weights: NDArray[np.int64], /) -> NDArray[np.int64]:
        """Per pair, the wrapping sum of its source words' weights. Gaps count 0.

        `weights` has one for each token of the sentence, and equal tokens must have equal ones.
        """
    def target_sums(self, weights: NDArray[np.int64], /) -> NDArray[np.int64]:
        """The same for its target words, with a weight for each word of the table's target vocabulary."""
    def target_lengths(self) -> NDArray[np.int64]: ...
    def followed_by(self, other: Candidates, first_sentence: int) -> Candidates:
        """With a second corpus's pairs, whose sentences count on from `first_sentence`. Their `target_sums` are 0."""
    def select(self, rows: NDArray[np.int64], /) -> Candidates:
        """Only these sorted rows, with their added scores. A word left without a pair of its own is unknown."""
    def find(self, source: Sequence[str], target: Sequence[str]) -> int:
        """The row of the pair with these sides, spelled as `pair` does, or -1."""
    def rows_within(self, words: Sequence[str], /) -> NDArray[np.int64]:
        """The rows whose target words are all among `words`."""
    def join(self, other: Candidates, fill: Sequence[float] = ()) -> Candidates:
        """Append `other`'s scores. A pair that it lacks gets `fill`, or is dropped if that is empty."""
    def format(self, hierarchical: bool, links: bool = False) -> bytes: ...

class TextTable(LineReader):
    def __init__(self, width: int, hierarchical: bool) -> None: ...
    def finish(self) -> None: ...
    def lookup(self, tokens: Sequence[str], max_span: int) -> Candidates: ...

class ReorderingTable(LineReader): ...

class ReorderingWriter:
    def format(self, candidates: Candidates) -> bytes:
        """The reordering lines of the pairs that this writer has not met before."""

class Corpus:
    def __init__(
        self,
        arrays: Arrays,
        source_words: Vocabulary,
        target_words: Vocabulary,
        hierarchical: bool,
        empty_targets: bool,
    ) -> None: ...
    def phrase_masks(self) -> NDArray[np.uint16]: ...
    def estimate_occurrences(self) -> int: ...
    def count_targets(self, part: int, parts: int) -> tuple[NDArray[np.uint64], NDArray[np.float32]]: ...

class PairScorer:
    def __init__(self, corpus: Corpus, arrays: Arrays, discounts: Sequence[float]) -> None: ...
    def summarise_sources(
        self, part: int, parts: int, min_occurrences: int, limit: int
    ) -> tuple[PairTable, NDArray[np.uint8], NDArray[np.int64]]:
        """The frequent sources' table, its pairs' counts rounded up, and all pairs' counts of counts."""

class Index:
    def __init__(self, scorer: PairScorer, stored: PairTable, arrays: Arrays) -> None: ...
    def lookup(self, tokens: Sequence[str], max_span: int, known: Candidates | None = None) -> Candidates:
        """Without the source sides of `known`."""
    def near(self, tokens: Sequence[str], least_rate: float, most: int, /) -> NDArray[np.int32]:
        """A row and its edit distance in words for each near sentence, flat. The best match rate comes first."""

class Network:
    def __init__(
        self,
        hidden_weights: Sequence[float],
        hidden_bias: Sequence[float],
        output_weights: Sequence[float],
        output_bias: float,
        linear_weights: Sequence[float],
    ) -> None: ...

class LanguageModels:
    def __init__(self, models: Sequence[LanguageModel]) -> None: ...

class Columns:
    def __init__(
        self,
        word_penalty: int,
        phrase_penalty: int,
        unknown: int,
        distortion: int,
        reordering: int,
        language_models: Sequence[int],
    ) -> None: ...

class SearchSettings:
    def __init__(
        self,
        pop_limit: int,
        stack_size: int,
        span_options: int,
        nbest: int,
        beam: float,
        distortion_limit: int,
        max_span: int,
        distinct: bool,
        drop_unknown: bool,
    ) -> None: ...

class TableUse:
    def __init__(self, candidates: Candidates, columns: Sequence[int], limit: int, in_file_order: bool = False) -> None:
        """`columns` places each score in the feature vector. A source side keeps `limit` pairs, or all if that is 0."""

class Glue:
    def __init__(self, column: int, start: Sequence[float], end: Sequence[float], join: Sequence[float]) -> None: ...

class GivenTranslation:
    def __init__(self, start: int, end: int, words: Sequence[str], score: float, /) -> None: ...

class Rivals(Enum):
    """Which of the tables' pairs may still touch a span that has a given translation."""

    ALL = 0
    NONE = 1
    AGREEING = 2

class Constraints:
    def __init__(
        self,
        given: Sequence[GivenTranslation],
        columns: Sequence[int],
        rivals: Rivals,
        walls: Sequence[int],
        zones: Sequence[tuple[int, int]],
        /,
    ) -> None:
        """A given translation has its score in each of `columns`."""

class Scoring:
    def __init__(
        self,
        lms: LanguageModels,
        reordering: ReorderingTable | None,
        network: Network | None,
        columns: Columns,
        weights: Sequence[float],
        needs_whole_sentence: bool = False,
    ) -> None: ...
    def prune(self, table: TableUse) -> Candidates: ...
    def search(
        self, settings: SearchSettings, tables: Sequence[TableUse], constraints: Constraints, glue: Glue | None
    ) -> tuple[list[str], NDArray[np.float32], NDArray[np.float64], NDArray[np.int32]]:
        """Texts, feature values (flat), totals, and seven numbers for each step of each derivation."""

def ngram_overlap(
    sentences: Sequence[str], weights: Sequence[float], hypotheses: Sequence[str], orders: int
) -> NDArray[np.float32]:
    """Per hypothesis and n-gram length: the weights of the sentences with each of its distinct n-grams, summed."""

class ExampleCorpus:
    def __init__(self, arrays: Arrays, /) -> None: ...
    def nearest(self, source: NDArray[np.int32], count: int, is_own: bool, /) -> NDArray[np.int32]:
        """A row and a similarity for each neighbour, flat. With `is_own`, no copy of `source` is among them."""
    def excerpts(
        self, source: NDArray[np.int32], neighbours: NDArray[np.int32], backwards: bool, most: int, /
    ) -> NDArray[np.int32]:
        """The eight numbers of an ExamplePiece for each of up to `most` pieces of their translations, flat."""
