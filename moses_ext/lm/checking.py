"""Finds damage in a stored language model that has no checksums, by what must hold between its arrays."""

from pathlib import Path

import numpy as np

from moses_ext.native.invariants import StoredArray, damaged, slices, stored_words

# The records and constants of native/lm/language_model.h.
_NGRAM = np.dtype([("context", "u4"), ("word", "u4"), ("cost", "f4"), ("next", "u4")])
_CONTEXT = np.dtype([("backoff", "f4"), ("shorter", "u4"), ("followers", "u8")])
_FREE_SLOT = 0xFFFFFFFF
_FOLLOWER_MIXER = np.uint32(0x9E3779B1)
_MAX_ORDER = 8


def check_language_model(folder: Path) -> None:
    """Raise a ModelError that names the file, if the arrays could crash a look-up or keep it from ending.

    It reads every array once, in bounded memory. A probability that changed to another valid one goes unnoticed.
    """
    words = stored_words(folder / "words.txt")
    if not {"<unk>", "<s>", "</s>"} <= set(words):
        raise damaged(folder / "words.txt", "it lacks <unk>, <s> or </s>")
    ngrams = _records(StoredArray.open(folder / "ngrams.npy", np.uint32, 4), _NGRAM)
    contexts = _records(StoredArray.open(folder / "contexts.npy", np.uint64, 2), _CONTEXT)
    order_starts = StoredArray.open(folder / "order_starts.npy", np.uint32)

    order_starts.require(1 <= len(order_starts) <= _MAX_ORDER, "it gives an impossible order")
    order_starts.require(order_starts.values[:2].tolist() in ([0], [0, 1]), "it does not start at the empty history")
    order_starts.require_ascending(strictly=False)
    order_starts.require_between(0, len(contexts))
    _check_contexts(contexts, order_starts)
    _check_ngrams(ngrams, contexts, len(words))


def _records(array: StoredArray, record: np.dtype[np.void]) -> StoredArray:
    return StoredArray(array.path, array.values.ravel().view(record))


def _check_contexts(contexts: StoredArray, order_starts: StoredArray) -> None:
    contexts.require(len(contexts) > 0, "it lacks the empty history")
    for block in slices(len(contexts)):
        records, numbers = contexts.values[block], np.arange(block.start, block.stop)
        contexts.require(np.isfinite(records["backoff"]), "a back-off is not a number")
        lengths = np.searchsorted(order_starts.values, numbers, "right") - 1
        is_shorter = records["shorter"] < order_starts.values[lengths]
        contexts.require(is_shorter | (numbers == 0), "a history does not back off to a shorter one")


def _check_ngrams(ngrams: StoredArray, contexts: StoredArray, words: int) -> None:
    """The unigrams come first, by word. The rest is a hash table, in which a failing look-up ends at a free slot."""
    ngrams.require(len(ngrams) > words, "it has fewer entries than words.txt has words")
    has_free_slot = False
    for block in slices(len(ngrams)):
        records, numbers = ngrams.values[block], np.arange(block.start, block.stop)
        is_unigram, is_free = numbers < words, records["word"] == _FREE_SLOT
        has_free_slot |= bool(is_free.any())
        ngrams.require(records["word"][is_unigram] == numbers[is_unigram], "its unigrams are not those of words.txt")
        ngrams.require(np.isfinite(records["cost"]), "a probability is not a number")
        ngrams.require(np.maximum(records["context"], records["next"]) < len(contexts), "a history is out of range")

        longer = records[~is_unigram & ~is_free]
        ngrams.require((longer["word"] < words) & (longer["context"] > 0), "an n-gram does not fit words.txt")
        follower_bits = (longer["word"] * _FOLLOWER_MIXER) >> 26
        followers = contexts.values["followers"][longer["context"]]
        contexts.require((followers >> follower_bits) & 1, "a history lacks a word that follows it in ngrams.npy")
    ngrams.require(has_free_slot, "its hash table has no free slot")
