from collections.abc import Sequence
from enum import Enum
from typing import Any, Protocol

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
    def text_scores(self, texts: Sequence[str], /) -> list[float]:
        """ln p of each, as a whole sentence."""
    def row_scores(self, words: NDArray[np.int32]) -> NDArray[np.float32]:
        """ln p of the last word of each row, given the others."""
    def rows(self, order: int) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
        """The n-grams of one order, with log10 probabilities and back-offs."""

class NgramCollector:
    def __init__(self, vocabulary: Vocabulary) -> None: ...
    def add(
        self, words: NDArray[np.int32], log_probabilities: NDArray[np.float32], backoffs: NDArray[np.float32]
    ) -> None: ...
    def compile(self) -> LanguageModel: ...

class ArpaReader(LineReader):
    def finish(self) -> LanguageModel: ...

def estimate_kneser_ney(
    text: NumberedText, vocabulary: Vocabulary, order: int, longest_unpruned: int, /
) -> tuple[LanguageModel, list[int]]:
    """With the lengths whose discounts there was too little text to estimate."""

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

def sorted_suffixes(text: NumberedText, /) -> NDArray[np.uint32]:
    """The words' positions, in the order of the longest phrase that starts there."""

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
    def link_strengths(self, source: Sequence[str], target: Sequence[str], /) -> NDArray[np.float32]:
        """Flat. `native/index/link_strengths.h` describes this and the next two."""
    def lexicon_scores(self, source: Sequence[str], hypotheses: Sequence[str], /) -> NDArray[np.float32]: ...
    def corrected_links(
        self, source: Sequence[str], target: Sequence[str], links: Sequence[tuple[int, int]], /
    ) -> list[tuple[int, int]]: ...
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

def cut_at_random(
    words: Sequence[Sequence[int]], times: Sequence[int], merges: NDArray[np.int32], dropout: float, seed: int, /
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """See `native/neural/cutter.h`. Cuts each word so many times, and gives the pieces and where each cut starts."""

def has_integer_products() -> bool: ...

class IntegerFactor:
    """See `native/neural/integer_factor.h`."""

    def __init__(self, right: NDArray[np.float32], /) -> None: ...
    def multiply(
        self, left: NDArray[np.float32], addend: NDArray[np.float32], result: NDArray[np.float32], /
    ) -> None: ...

def step_cells(
    gates: NDArray[np.float32], before: NDArray[np.float32], cells: NDArray[np.float32], states: NDArray[np.float32], /
) -> None:
    """See `native/neural/cells.h`. Each array has a row for each sentence."""

def step_cells_back(
    gates: NDArray[np.float32],
    before: NDArray[np.float32],
    cells: NDArray[np.float32],
    state_gradient: NDArray[np.float32],
    cell_gradient: NDArray[np.float32],
    gate_gradient: NDArray[np.float32],
    /,
) -> None: ...

class Ensemble:
    """Networks that work together. A sentence is a list of pieces, and its examples are rows from `excerpts`."""

    def __init__(self, members: list[Arrays], band_sizes: Sequence[int], lexicon: Arrays, /) -> None: ...
    def score(
        self, source: Sequence[int], examples: NDArray[np.int32], sentences: Sequence[Sequence[int]], /
    ) -> NDArray[np.float32]: ...

class Guide:
    def __init__(self, sentences: Sequence[Sequence[int]], probabilities: Sequence[float], /) -> None: ...
    def bonuses(self, last: int, second: int, third: int, /) -> list[tuple[int, float]]:
        """For each piece that would complete some n-grams after these three, the sum of their posteriors."""

class NeuralSearch:
    """For one thread at a time."""

    def __init__(
        self,
        ensemble: Ensemble,
        source: Sequence[int],
        examples: NDArray[np.int32],
        guide: Guide,
        common: int,
        coverage_reward: float,
        /,
    ) -> None: ...
    def run(
        self, guide: Guide, weights: Sequence[float], beam: int, /
    ) -> list[list[tuple[float, list[int], NDArray[np.float32]]]]:
        """For each weight, paths with their score, their pieces, and their links to the source and its end, flat."""

class NumberedText(Protocol):
    """See `moses_ext.text.numbered`."""

    @property
    def words(self) -> Sequence[str]: ...
    @property
    def tokens(self) -> NDArray[np.int32]: ...
    @property
    def starts(self) -> NDArray[np.int64]: ...

class Stage(Enum):
    """Of aligning. Each adds a factor to a link's probability."""

    WORDS = 0
    JUMPS = 1
    FERTILITY = 2

class LinkSampler:
    """Each word of `choosing` picks a word of `given`, or none. A sentence has at most 255 words."""

    def __init__(self, given: NumberedText, choosing: NumberedText, seed: int, /) -> None: ...
    def sample(self, stage: Stage, threads: int, /) -> None: ...
    def likeliest_choices(self, threads: int, /) -> NDArray[np.uint8]:
        """For each token, a position counted from 1; 0 is none."""

def merge_choices(
    of_source: NDArray[np.uint8],
    source_starts: NDArray[np.int64],
    of_target: NDArray[np.uint8],
    target_starts: NDArray[np.int64],
    /,
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """By grow-diag-final-and: source and target position of each link, flat, and where each pair's links start."""
