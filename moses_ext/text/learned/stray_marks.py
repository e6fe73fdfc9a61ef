"""Commas and full stops that are left with nothing to do where two phrase pairs meet."""

from collections.abc import Sequence

from moses_ext.text.learned.lines import Word
from moses_ext.text.learned.pairing import CLOSER_OF, is_closing_bracket
from moses_ext.text.learned.sentences import ends_sentence

_COMMAS = frozenset(",，、،")


def without_stray_marks(words: Sequence[Word]) -> list[Word]:
    """One that the source has in the same place stays, as in `(1,)`."""
    kept: list[Word] = []
    for word, following in zip(words, [*words[1:], None], strict=False):
        before = kept[-1] if kept else None
        is_stray_comma = word.text in _COMMAS and (_opens_nothing(before, word) or _closes_nothing(word, following))
        if not (is_stray_comma or _doubles_a_period(before, word)):
            kept.append(word)
    return kept or list(words)


def _doubles_a_period(before: Word | None, word: Word) -> bool:
    """An abbreviation's own full stop also ends its sentence."""
    if word.text != "." or before is None or before.kind or _are_copied_together(before, word):
        return False
    return before.text.endswith(".") and before.text[0].isalpha()


def _opens_nothing(before: Word | None, comma: Word) -> bool:
    if before is None:
        return comma.copy_of != 0
    return before.text in CLOSER_OF and not _are_copied_together(before, comma)


def _closes_nothing(comma: Word, following: Word | None) -> bool:
    if following is None or _are_copied_together(comma, following):
        return False
    return following.text in _COMMAS or ends_sentence(following.text) or is_closing_bracket(following.text)


def _are_copied_together(first: Word, second: Word) -> bool:
    return first.copy_of is not None and second.copy_of == first.copy_of + 1
