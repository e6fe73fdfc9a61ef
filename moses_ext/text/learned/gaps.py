"""Spaces a translation: by the target's habits, except where only the source can tell `a|b` from `a | b`."""

import unicodedata
from collections.abc import Sequence

from moses_ext.text.learned.breaks import is_unspaced
from moses_ext.text.learned.lines import Kind, Line, Word
from moses_ext.text.learned.pairing import is_quote
from moses_ext.text.learned.sentences import ends_sentence
from moses_ext.text.learned.spacing import Guess, Spacing

_CERTAIN = 0.9


def set_gaps(words: Sequence[Word], spacing: Spacing, source: Line | None = None, are_paired: bool = False) -> None:
    """`are_paired` says that each quote is known to have its partner."""
    for position, guess in enumerate(spacing.guesses(words, are_paired), 1):
        borrowed = _borrowed(words, position, source, guess) if source else None
        if borrowed is None or bool(borrowed) == bool(guess.gap):  # the kind of space is the target's
            words[position].gap = guess.gap
        else:
            words[position].gap = borrowed


def _borrowed(words: Sequence[Word], position: int, source: Line, guess: Guess) -> str | None:
    left, right = words[position - 1], words[position]
    if left.copy_of is not None and right.copy_of == left.copy_of + 1:
        return _within_a_copy(source, left.copy_of + 1, guess)
    if guess.certainty >= _CERTAIN:
        return None
    # A symbol or a literal beside a word keeps the spacing that it had beside a word.
    if right.copy_of and _carries_its_spacing(right) and _is_spaced_word(left.text):
        return source.gaps[right.copy_of] if _is_spaced_word(source.words[right.copy_of - 1]) else None
    if left.copy_of is not None and _carries_its_spacing(left) and _is_spaced_word(right.text):
        following = left.copy_of + 1
        if following < len(source.words) and _is_spaced_word(source.words[following]):
            return source.gaps[following]
    return None


def _within_a_copy(source: Line, position: int, guess: Guess) -> str | None:
    """The source's gap before `position`, unless it is one that languages set by habit, as before ! or %."""
    gap, pair = source.gaps[position], (position - 1, position)
    if any(_is_wide(source.words[at]) for at in pair):
        return None
    habitual = [at for at in pair if at not in source.kinds and _is_spaced_by_habit(source.words[at])]
    if not habitual or any(_joins_two_words(source, at) for at in habitual):
        return gap
    return gap if 0 < guess.certainty < _CERTAIN else None


def _joins_two_words(source: Line, position: int) -> bool:
    """As the colon of `%H:%M` does, and the full stop of `f().name`."""
    if not 0 < position < len(source.words) - 1 or source.gaps[position] or source.gaps[position + 1]:
        return False
    follows_a_word = _is_spaced_word(source.words[position - 1]) or source.words[position] in ":."
    return follows_a_word and _is_spaced_word(source.words[position + 1])


def _carries_its_spacing(word: Word) -> bool:
    if word.kind:
        return word.kind is Kind.LITERAL
    return not any(map(str.isalnum, word.text)) and not _is_spaced_by_habit(word.text) and not _is_wide(word.text)


def _is_spaced_by_habit(text: str) -> bool:
    if len(text) > 1:
        return text == "..."
    return ends_sentence(text) or is_quote(text) or text in ",:;%…،؛" or unicodedata.category(text) == "Sc"


def _is_spaced_word(text: str) -> bool:
    return any(map(str.isalnum, text)) and not is_unspaced(text[0])


def _is_wide(text: str) -> bool:
    return is_unspaced(text[0]) or unicodedata.east_asian_width(text[0]) == "F" or "\u3000" <= text[0] <= "\u303f"
