"""Snowball's stemmers, whose number and rules change with the installed release of PyStemmer."""

from collections.abc import Callable, Sequence

import Stemmer

# Every release that is supported has these, so a space of format 1 in such a language is certainly stemmed.
_IN_EVERY_RELEASE = """
    ar ca da de el en eo es et eu fi fr ga hi hu hy id it lt ne nl no pt ro ru sr sv ta tr yi
    ara arm baq cat dan deu dut ell eng epo esl est eus fin fra fre ger gle gre hin hun hye ind ita lit nep nld nor
    por ron rum rus spa srp swe tam tur yid
    arabic armenian basque catalan danish dutch english esperanto estonian finnish french german greek hindi
    hungarian indonesian irish italian lithuanian nepali norwegian porter portuguese romanian russian serbian
    spanish swedish tamil turkish yiddish
"""
# Of a text's whole words, the Czech and Polish stemmers change about 75%, and of their own stems about 2%.
# The Persian one changes about 20% and next to none.
_MOST_CHANGED_STEMS = 0.2
_MOST_CHANGED_PERSIAN_STEMS = 0.02
_PERSIAN = ("fa", "fas", "persian")
_SAMPLED_TERMS = 2000


def load_stemmer(name: str | None) -> Callable[[str], str] | None:
    """The function from a word to its stem, if the installed release has it. Only one thread may call it at a time."""
    if name is None:
        return None
    try:
        return Stemmer.Stemmer(name, 0).stemWord
    except KeyError:
        return None


def were_stemmed(terms: Sequence[str], language: str) -> bool:
    """Whether the `terms` of a space of format 1 are stems. It took whatever stemmer was installed, and did not say."""
    if language in _IN_EVERY_RELEASE.split():
        return True
    stem = load_stemmer(language)
    if stem is None:
        return False
    sample = terms[:: max(1, len(terms) // _SAMPLED_TERMS)]
    words = [term for term in sample if term[:1].isalpha()]
    changed = sum(stem(word) != word for word in words)
    most_changed = _MOST_CHANGED_PERSIAN_STEMS if language in _PERSIAN else _MOST_CHANGED_STEMS
    return changed <= most_changed * len(words)
