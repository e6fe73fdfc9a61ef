"""Finds the words of a translation that stand for a stretch of the source, through the word links."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from moses_ext.text.learned.lines import Span, Word

# A word that is linked only to words outside counts against a stretch, but less than one inside counts for it.
_INSIDE, _OUTSIDE = 1.0, -0.6
_NEAR = 10  # words


def project(stretch: range, words: Sequence[Word], within: range, taken: Collection[int] = ()) -> range:
    """The run of `words` that best covers the source's `stretch`: inside `within`, and clear of `taken`.

    If no free word is linked to it, that is the free word nearest to its neighbours' translation. It is empty only
    if no word is free.
    """
    best, best_score = range(0), 0.0
    start, score = within.start, 0.0
    for position in within:
        gain = _gain(words[position], stretch)
        if position in taken or (score <= 0 and gain <= 0):
            start, score = position + 1, 0.0
            continue
        if score <= 0:
            start, score = position, 0.0
        score += gain
        if score > best_score:
            best, best_score = range(start, position + 1), score
    if best:
        return best
    place = within.start + place_for(stretch.start, words[within.start : within.stop])
    free = [position for position in within if position not in taken]
    lettered = [position for position in free if any(map(str.isalnum, words[position].text))] or free
    if not lettered:
        return range(within.stop, within.stop)
    nearest = min(lettered, key=lambda position: abs(position - place))
    return range(nearest, nearest + 1)


def place_for(source_position: int, words: Sequence[Word]) -> int:
    """Where a word belongs that the translation lacks: beside the translation of the nearest source word."""
    linked = [(source, position) for position, word in enumerate(words) for source in word.sources]
    if not linked:
        return len(words)
    # Of two that are equally near, the one before wins, and of its words the last.
    source, position = min(linked, key=lambda link: (abs(link[0] - source_position + 0.1), -link[1]))
    return position + 1 if source < source_position else position


def _gain(word: Word, stretch: range) -> float:
    if not word.sources:
        return 0.0
    return _INSIDE if any(source in stretch for source in word.sources) else _OUTSIDE


def _near(stretch: range, translated_at: Mapping[int, list[int]], within: range) -> range:
    """The part of `within` that is worth searching, so that a long line with many tags takes linear time."""
    around = range(stretch.start - _NEAR, stretch.stop + _NEAR)
    linked = [position for source in around for position in translated_at.get(source, ()) if position in within]
    if not linked:
        return within
    return range(max(min(linked) - _NEAR, within.start), min(max(linked) + _NEAR + 1, within.stop))


def with_tags(words: Sequence[Word], spans: Sequence[Span], source_length: int) -> str:
    """The text of `words` with each pair of tags around the translation of what it enclosed, nested as it was."""
    before, after = [""] * (len(words) + 1), [""] * (len(words) + 1)
    # For each span that is open in the source: its end there, its words here, and those that its children have.
    parents: list[tuple[range, range, set[int]]] = [(range(source_length), range(len(words)), set())]
    translated_at = defaultdict(list)
    for position, word in enumerate(words):
        for source in word.sources:
            translated_at[source].append(position)
    for span in spans:
        stretch = range(span.start, span.end)
        while stretch.start >= parents[-1][0].stop:
            parents.pop()
        outer_stretch, outer, taken = parents[-1]
        place = outer
        if stretch != outer_stretch:
            place = project(stretch, words, _near(stretch, translated_at, outer), taken)
        taken.update(place)
        parents.append((stretch, place, set()))
        if place:
            before[place.start] += span.opening
            after[place.stop] = span.closing + after[place.stop]
        else:
            after[place.stop] = span.opening + span.closing + after[place.stop]
    pieces = [after[0]]
    for position, word in enumerate(words):
        pieces += [word.gap, before[position], word.text, after[position + 1]]
    return "".join(pieces)
