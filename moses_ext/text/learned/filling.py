"""From the decoder's tokens to words, with each number and literal of the source in its place, exactly once."""

from collections import defaultdict
from collections.abc import Sequence

from moses_ext.text.codec import Translation
from moses_ext.text.escaping import unescape
from moses_ext.text.learned.lines import Kind, Line, Word
from moses_ext.text.learned.projection import place_for
from moses_ext.text.learned.slots import CLASS_TOKENS


def filled_words(translation: Translation, source: Line, source_tokens: Sequence[str], sentence: range) -> list[Word]:
    """`translation` is of the `sentence` of `source_tokens`. A number or literal gets the source's text as it is.

    The decoder's pairs conserve class tokens. Entries from elsewhere may not, so a stray one goes, and a lost one
    is put beside the translation of its neighbour.
    """
    sources: dict[int, list[int]] = defaultdict(list)
    for given, written in translation.links or ():
        sources[written].append(sentence.start + given)
    words = [Word(token, unescape(token), sources[position]) for position, token in enumerate(translation.tokens)]
    for position, spelled in translation.spelled.items():
        words[position].spelled = spelled
    unused = _find_originals(words, source_tokens, sentence)
    words = [word for word in words if word.token not in CLASS_TOKENS or word.copy_of is not None]
    for position in unused:
        if source_tokens[position] in CLASS_TOKENS:
            words.insert(place_for(position, words), Word(source_tokens[position], "", (position,), copy_of=position))
    _keep_ranges_in_order(words, source)
    for word in words:
        if word.copy_of in source.kinds and word.copy_of is not None:
            word.text, word.kind = source.words[word.copy_of], source.kinds[word.copy_of]
        elif word.text.isdecimal():
            word.kind = Kind.NUMBER
    return words


def _find_originals(words: Sequence[Word], source_tokens: Sequence[str], sentence: range) -> list[int]:
    """Give each word that the source has too its `copy_of`: by its link, else in order. Returns the others."""
    unused = dict.fromkeys(sentence)
    for word in words:
        word.copy_of = next((at for at in word.sources if at in unused and source_tokens[at] == word.token), None)
        if word.copy_of is not None:
            del unused[word.copy_of]
    waiting = defaultdict(list)
    for position in reversed(unused):
        waiting[source_tokens[position]].append(position)
    for word in words:
        if word.copy_of is None and waiting[word.token]:
            word.copy_of = waiting[word.token].pop()
            del unused[word.copy_of]
        if word.copy_of is not None and (word.token in CLASS_TOKENS or not word.sources):
            word.sources = (word.copy_of,)
    return list(unused)


def _keep_ranges_in_order(words: Sequence[Word], source: Line) -> None:
    """The decoder cannot tell the numbers of "1990-1995" or "3:1" apart, and so may swap them."""
    for first, between, second in zip(words, words[1:], words[2:], strict=False):
        if first.copy_of is None or second.copy_of is None or any(map(str.isalnum, between.text)):
            continue
        are_numbers = source.kinds.get(first.copy_of) is source.kinds.get(second.copy_of) is Kind.NUMBER
        if are_numbers and first.copy_of == second.copy_of + 2 and not source.words[first.copy_of - 1].isalpha():
            first.copy_of, second.copy_of = second.copy_of, first.copy_of
            first.sources, second.sources = second.sources, first.sources
