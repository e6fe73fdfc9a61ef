"""Language models on disk: our memory-mapped form, and ARPA."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.errors import InputError
from moses_ext.native._core import ArpaReader, LanguageModel, Vocabulary, format_arpa
from moses_ext.text.blocks import feeding
from moses_ext.util.arrays import load_arrays, load_words, save_arrays, save_words
from moses_ext.util.files import replacing

_KENLM_BINARY_START = b"mmap lm http://kheafield.com/code"
_ROWS_PER_WRITE = 100_000


def log10_probabilities(probabilities: NDArray[np.float64]) -> NDArray[np.float32]:
    return np.log10(probabilities.clip(1e-99, 1)).astype(np.float32)


def save_language_model(model: LanguageModel, folder: Path) -> None:
    save_arrays(folder, model.arrays())
    save_words(folder / "words.txt", model.vocabulary.words())


def load_language_model(folder: Path) -> LanguageModel:
    """It trusts the arrays: see `check_language_model`."""
    return LanguageModel(Vocabulary(load_words(folder / "words.txt")), load_arrays(folder))


def is_kenlm_binary(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_KENLM_BINARY_START)) == _KENLM_BINARY_START


def read_arpa(path: Path) -> LanguageModel:
    """The file may be gzipped. One that is malformed or cut short is an InputError."""
    if is_kenlm_binary(path):
        raise InputError(
            f"{path} is a KenLM binary, which the embedded decoder cannot read. "
            "Use the ARPA file that it was built from, or decode with Moses (--decoder moses)."
        )
    with feeding(ArpaReader(), path) as reader:
        return reader.finish()


def write_arpa(model: LanguageModel, path: Path) -> None:
    orders = [model.rows(order) for order in range(1, model.order + 1)]
    with replacing(path) as temporary, temporary.open("wb") as out:
        out.write(b"\\data\\\n")
        out.writelines(b"ngram %d=%d\n" % (order, len(rows[0])) for order, rows in enumerate(orders, 1))
        for order, (words, scores, backoffs) in enumerate(orders, 1):
            out.write(b"\n\\%d-grams:\n" % order)
            for first in range(0, len(words), _ROWS_PER_WRITE):
                block = slice(first, first + _ROWS_PER_WRITE)
                block_backoffs = backoffs[block] if order < model.order else backoffs[:0]
                out.write(format_arpa(model.vocabulary, words[block], scores[block], block_backoffs))
        out.write(b"\n\\end\\\n")
