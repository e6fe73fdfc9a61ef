"""A token that the corpus has, in the place of one that it lacks but that is the same word or mark."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property

from moses_ext.text.escaping import escape
from moses_ext.text.learned.case import lower, upper

# Of each mark, those that do its job, the likest first.
_SIMILAR_MARKS = {
    "“": '"«「',
    "”": '"»」',
    "„": '"“«',
    "«": '"“',
    "»": '"”',
    "‘": "'",
    "’": "'",
    "'": "’",
    "–": "-—",
    "—": "–-",
    "…": ["..."],
    "...": "…",
}


class StandIns:
    def __init__(self, vocabulary: Sequence[str], language: str) -> None:
        self.known, self._language = set(vocabulary), language

    def token_for(self, word: str, token: str) -> str:
        """`token` itself, if the corpus has it or nothing like it."""
        if token in self.known:
            return token
        if word.isupper() and token in self._by_capitals:
            return self._by_capitals[token]
        similar = [*map(escape, _SIMILAR_MARKS.get(word, ())), self._narrow_form(word)]
        return next((other for other in similar if other in self.known), token)

    def _narrow_form(self, word: str) -> str:
        """Without ligatures and full-width letters."""
        return escape(lower(unicodedata.normalize("NFKC", word), self._language))

    @cached_property
    def _by_capitals(self) -> dict[str, str]:
        """The words that capitals blur, as STRASSE does "straße", by what they are when lowercased again."""
        cased = (word for word in self.known.copy() if not word.isascii() and word.swapcase() != word)
        words = sorted(cased, reverse=True)
        return {lower(upper(word, self._language), self._language): word for word in words}
