"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), number for number as `lmplz` does it."""

from moses_ext.native._core import LanguageModel, Vocabulary, estimate_kneser_ney
from moses_ext.text.numbered import NumberedText
from moses_ext.util.progress import log


def estimate(
    text: NumberedText, order: int = 5, *, quiet: bool = False, longest_unpruned: int | None = None
) -> LanguageModel:
    """A model of the n-grams up to `order`, with `<s>` and `</s>` around each sentence.

    One of more than `longest_unpruned` words is left out if it occurs only once.
    """
    vocabulary = Vocabulary(["<unk>", "<s>", "</s>", *text.words[1:]])
    model, guessed_lengths = estimate_kneser_ney(text, vocabulary, order, longest_unpruned or order)
    for length in () if quiet else guessed_lengths:
        log.info("Too little text to estimate the %d-gram discounts; using 0.5, 1 and 1.5.", length)
    return model
