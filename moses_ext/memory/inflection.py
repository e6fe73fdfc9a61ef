"""Whether two words are forms of one, as far as their endings tell."""

from os.path import commonprefix
from threading import Lock

import Stemmer

LONGEST_ENDING = 3
_SHORTEST_STEM = 3
_SHORTEST_WITHOUT_STEMMER = 4
_LONG_START = 6


class Inflection:
    """A stemmer alone would also join "settings" and "set", so the two words must part late too."""

    def __init__(self, language: str) -> None:
        self._lock = Lock()
        try:
            self._stemmer = Stemmer.Stemmer(language)
        except KeyError:
            self._stemmer = None

    def is_form_of(self, word: str, term: str, is_expected: bool = False) -> bool:
        """Both are lowercased. Without a stemmer for the language, a form can only add to the term.

        Stemmers miss many forms of verbs, so where another form `is_expected`, a long shared start is enough.
        """
        if word == term:
            return True
        shared = len(commonprefix([word, term]))  # noqa: RUF071 (words, not paths)
        if shared < _SHORTEST_STEM or max(len(word), len(term)) - shared > LONGEST_ENDING:
            return False
        if not (word[shared - 1 :].isalpha() and term[shared - 1 :].isalpha()):
            return False
        if is_expected and shared >= _LONG_START:
            return True
        if not self._stemmer:
            return shared == len(term) >= _SHORTEST_WITHOUT_STEMMER
        with self._lock:
            return self._stemmer.stemWord(word) == self._stemmer.stemWord(term)


def shared_start(word: str) -> str:
    """What all forms of the word start with."""
    return word[: max(_SHORTEST_STEM, len(word) - LONGEST_ENDING)]


def possible_starts(form: str) -> list[str]:
    """The `shared_start` of every word that this may be a form of."""
    shortest = max(_SHORTEST_STEM, len(form) - 2 * LONGEST_ENDING)
    return [form[:length] for length in range(min(shortest, len(form)), len(form) + 1)]
