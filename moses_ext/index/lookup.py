"""The memory-mapped corpus index, which finds a sentence's pairs and the training sentences behind them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

import numpy as np

from moses_ext.alignment.links import Alignment
from moses_ext.native import _core
from moses_ext.text.numbered import NumberedText
from moses_ext.util.arrays import load_arrays, load_words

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

    def estimates(self, sentences: int) -> bool:
        """Whether a corpus of this size has its frequent sources' pairs limited, and their occurrences sampled."""
        return self.pair_limit > 0 and sentences > EXACT_UP_TO


def sentence_hash(tokens: Sequence[str]) -> int:
    return int.from_bytes(blake2b(" ".join(tokens).encode(), digest_size=8).digest())


class CorpusIndex:
    """Opens a folder that `build_index` wrote. It trusts the arrays: see `check_index`."""

    def __init__(self, folder: Path) -> None:
        facts = json.loads((folder / "index.json").read_text())
        arrays = load_arrays(folder)
        self.extraction = Extraction(**facts["extraction"])
        self.source, self.target = (
            NumberedText(load_words(folder / f"{side}_words.txt"), arrays[side], arrays[f"{side}_starts"])
            for side in ("source", "target")
        )
        self.alignment = Alignment(arrays["links"], arrays["link_starts"])
        self.source_vocabulary = _core.Vocabulary(self.source.words)
        target_vocabulary = _core.Vocabulary(self.target.words)
        self.corpus = _core.Corpus(
            arrays,
            self.source_vocabulary,
            target_vocabulary,
            self.extraction.hierarchical,
            self.extraction.empty_targets,
        )
        self.scorer = _core.PairScorer(self.corpus, arrays, facts["discounts"])
        frequent = _core.PairTable(target_vocabulary, TRANSLATION_SCORES, load_arrays(folder / "frequent"))
        self._index = _core.Index(self.scorer, frequent, arrays)
        self._sentence_hashes = arrays["sentence_hashes"]

    def __len__(self) -> int:
        return len(self.source)

    def lookup(self, tokens: Sequence[str], max_span: int = MAX_CHART_SPAN) -> _core.Candidates:
        """Every pair that the sentence can use; a rule may cover up to `max_span` of its words."""
        return self._index.lookup(tokens, max_span)

    def has_sentence(self, tokens: Sequence[str]) -> bool:
        """Whether this is the source side of a training pair."""
        wanted = np.uint64(sentence_hash(tokens))
        hashes = self._sentence_hashes
        at = hashes.searchsorted(wanted)
        return bool(at < len(hashes) and hashes[at] == wanted)
