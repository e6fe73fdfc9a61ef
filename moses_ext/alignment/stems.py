"""Words cut down to their first letters, so that an aligner pools the forms of a word in any language."""

from collections.abc import Sequence

import regex

from moses_ext.text.escaping import unescape
from moses_ext.text.numbered import NumberedText

_IS_PLAIN_WORD = regex.compile(r"[^\d\p{L}]*\p{L}\D*").fullmatch


def stemmed(sentences: Sequence[Sequence[str]], letters: int) -> NumberedText:
    """A letter counts together with its accents. Tokens with a digit, or without a letter, stay whole."""
    first_letters = regex.compile(rf"\X{{0,{letters}}}")

    def stem(token: str) -> str:
        word = unescape(token)
        return first_letters.findall(word)[0] if _IS_PLAIN_WORD(word) else token

    text = NumberedText.of(sentences)
    return text.with_words(list(map(stem, text.words)))
