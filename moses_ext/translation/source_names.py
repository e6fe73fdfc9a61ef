"""The columns of further candidate sources, for code that must not import those."""

from moses_ext.translation.features import SHARED_ORDERS
from tuning import column_names


def _shared_with(others: str) -> list[str]:
    return [f"{order}-grams shared with {others}" for order in range(1, SHARED_ORDERS + 1)]


NEURAL_SEARCH_MEANINGS = (
    "plain neural searches that found it",
    "guided neural searches that found it",
    *_shared_with("the decoder's list"),
    *_shared_with("the neural finds"),
    "lexicon: its words, given the source",
    "lexicon: the source's words that it covers",
    "language model, for any entry",
    "words that neither corpus nor source has",
)
NEURAL_SEARCH_NAMES = column_names("Search0", len(NEURAL_SEARCH_MEANINGS))
MEMORY_MEANINGS = (
    "is a stored pair or its repair",
    "match rate of that pair, in words",
    "match rate of that pair, in letters",
    "that pair has the very source",
    "share of its words that the repair kept",
    "that pair is the best match",
    "endings that its new words share with the old",
    "is the likeliest repair, by its match rate",
    *_shared_with("the best match's translation"),
    "language model, for any entry",
    "lexicon: its words, given the source",
    "lexicon: the source's words that it covers",
)
MEMORY_NAMES = column_names("Memory0", len(MEMORY_MEANINGS))
PRETRAINED_MEANINGS = (
    "pretrained model's score, less its best",
    *_shared_with("the pretrained model's translations"),
    "agreement with the decoder's list",
    "language model, for any entry",
)
PRETRAINED_NAMES = column_names("Pretrained0", len(PRETRAINED_MEANINGS))
