"""Builds the corpus index: a suffix array, the counts that need the whole corpus, and frequent sources' entries."""

import json
import math
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.errors import InputError
from moses_ext.index.lexicon import lexicon_arrays
from moses_ext.index.lookup import TRANSLATION_SCORES, CorpusIndex, Extraction, is_large, sentence_hashes
from moses_ext.native._core import Corpus, PairScorer, PairTable, Vocabulary, sorted_suffixes
from moses_ext.text.numbered import NumberedText
from moses_ext.util.arrays import Arrays, append_to_array, map_array, save_arrays, save_words
from moses_ext.util.parallel import thread_count, thread_map
from moses_ext.util.progress import track

MAX_SOURCE_TOKENS = 2**31 - 1
# A rarer source side is extracted for each input. In a large corpus, storing those would take most of the model's room.
_STORED_FROM, _STORED_FROM_IN_LARGE_CORPUS = 12, 200
# Every part is one pass over the corpus: more parts need less memory, and the cap keeps the time linear.
# A pass for phrases is cheap, as it extracts only its own.
_RULES_PER_PART, _PHRASES_PER_PART, _MOST_PARTS = 6_000_000, 2_000_000, 24
_TARGET_PARTS_SHARE = 1 / 6  # they keep less of each occurrence
_DISCOUNTED_UP_TO = 8


def build_index(
    source: NumberedText,
    target: NumberedText,
    alignment: Alignment,
    folder: Path,
    extraction: Extraction,
    threads: int | None = None,
) -> None:
    """Write the folder that `CorpusIndex` opens. The result does not depend on the number of threads."""
    if len(source.tokens) > MAX_SOURCE_TOKENS:
        raise InputError(f"The corpus has more than {MAX_SOURCE_TOKENS:,} source words, which is the limit.")
    arrays, corpus = _corpus_arrays(source, target, alignment, extraction)
    arrays["sentence_hashes"] = np.unique(sentence_hashes(source))
    parts = part_count(corpus, extraction, threads)

    target_parts = _whole_rounds(parts * _TARGET_PARTS_SHARE, threads)
    counted = thread_map(lambda part: corpus.count_targets(part, target_parts), range(target_parts), threads)
    columns = zip(*track(counted, "Counting target phrases", target_parts), strict=True)
    arrays["target_hashes"], arrays["target_counts"] = map(np.concatenate, columns)

    scorer = PairScorer(corpus, arrays, [])
    is_limited = extraction.hierarchical or extraction.estimates(len(source))
    limit = extraction.pair_limit if is_limited else 0
    fewest = _STORED_FROM_IN_LARGE_CORPUS if is_large(len(source)) and not extraction.hierarchical else _STORED_FROM
    summaries = thread_map(lambda part: scorer.summarise_sources(part, parts, fewest, limit), range(parts), threads)
    classes, pairs_by_class = [], []
    for table, own_classes, own_pairs_by_class in track(summaries, "Scoring frequent phrases", parts):
        _append_entries(table, folder / "frequent")
        classes.append(own_classes)
        pairs_by_class.append(own_pairs_by_class)
    discounts = good_turing_discounts(np.sum(pairs_by_class, axis=0))

    save_arrays(folder, arrays)
    _discount(folder / "frequent" / "scores.npy", np.concatenate(classes), discounts)
    save_words(folder / "source_words.txt", source.words)
    save_words(folder / "target_words.txt", target.words)
    (folder / "index.json").write_text(json.dumps({"extraction": asdict(extraction), "discounts": discounts}))


def index_beside(large: CorpusIndex, source: NumberedText, target: NumberedText, alignment: Alignment) -> CorpusIndex:
    """A small index in memory, for `lookup_beyond` and `near`. It stores no entries: `large` has the frequent ones."""
    arrays, corpus = _corpus_arrays(source, target, alignment, large.extraction)
    arrays["target_hashes"], arrays["target_counts"] = corpus.count_targets(0, 1)
    nothing = PairTable(Vocabulary([]), TRANSLATION_SCORES).arrays()
    return CorpusIndex.beside(large, source, target, arrays, nothing)


def _corpus_arrays(
    source: NumberedText, target: NumberedText, alignment: Alignment, extraction: Extraction
) -> tuple[Arrays, Corpus]:
    arrays: Arrays = {
        "source": source.tokens,
        "target": target.tokens,
        "source_starts": source.starts,
        "target_starts": target.starts,
        "links": np.ascontiguousarray(alignment.links),
        "link_starts": alignment.starts,
        "suffixes": sorted_suffixes(source),
        **lexicon_arrays(source, target, alignment),
    }
    vocabularies = Vocabulary(source.words), Vocabulary(target.words)
    corpus = Corpus(arrays, *vocabularies, extraction.hierarchical, extraction.empty_targets)
    arrays["phrase_masks"] = corpus.phrase_masks()
    return arrays, corpus


def part_count(corpus: Corpus, extraction: Extraction, threads: int | None) -> int:
    """In how many passes to go over the corpus."""
    per_part = _RULES_PER_PART if extraction.hierarchical else _PHRASES_PER_PART
    return _whole_rounds(min(corpus.estimate_occurrences() // per_part + 1, _MOST_PARTS), threads)


def _whole_rounds(parts: float, threads: int | None) -> int:
    """A multiple of the threads, so that all stay busy."""
    workers = thread_count(threads)
    return math.ceil(parts / workers) * workers


def good_turing_discounts(pairs_by_count: NDArray[np.int64]) -> list[float]:
    """The factors for counts of 0 to 8, smoothed and kept from falling as Moses does."""
    discounts = [0.01]
    for count in range(1, _DISCOUNTED_UP_TO + 1):
        ratio = (pairs_by_count[count + 1] + 0.1) / (pairs_by_count[count] + 0.1)
        discounts.append(max(discounts[-1], min(1.0, float((count + 1) / count * ratio))))
    return discounts


def _append_entries(table: PairTable, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, piece in table.arrays().items():
        path = folder / f"{name}.npy"
        has_offsets_to_shift = name.endswith("_starts") and path.exists()
        append_to_array(path, piece[1:] + map_array(path)[-1] if has_offsets_to_shift else piece)


def _discount(path: Path, classes: NDArray[np.uint8], discounts: list[float]) -> None:
    """The discounts are known only once every pair is counted, so stored p(f|e) and p(e|f) get them last."""
    if len(classes):
        logs = np.log([*discounts, 1.0], dtype=np.float32)[np.minimum(classes, len(discounts))]
        scores = open_memmap(path, "r+")
        scores.reshape(-1, TRANSLATION_SCORES)[:, [0, 2]] += logs[:, None]
        scores.flush()
