"""A result in full: as a JSON object, and as an n-best list in Moses's layout."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from moses_ext.model.opening import Model
from moses_ext.translation.result import Result
from moses_ext.translation.words import target_words
from tuning import NbestList, format_nbest

# What a reader of n-best files would take for the end of a field, or for a phrase's span.
_LAYOUT_MARKS = re.compile(r"\|{3,}|(?<!\S)\|\d+-\d+\|(?!\S)")
_BAR = "&#124;"
_ESCAPED_MARKS = re.compile(rf"(?:{_BAR}){{3,}}|(?<!\S){_BAR}\d+-\d+{_BAR}(?!\S)")
# JSON leaves these as they are, but many programs end a line at them.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_FRAGMENT = re.compile(r"\w+|\S")
_WORD = re.compile(r"[^ \t]+")


def as_json(model: Model, result: Result) -> str:
    """One line."""
    fields = {
        "text": result.text,
        "source_tokens": result.source_words,
        "tokens": target_words(model, result),
        "links": result.links,
        "unknown": None if result.unknown is None else [result.source_words[place] for place in result.unknown],
    }
    return json.dumps(fields, ensure_ascii=False).translate(_LINE_ENDS)


def as_nbest(model: Model, number: int, result: Result, names: Sequence[str]) -> str:
    """The lines of the chosen entry and its runners-up. A line without words has 0 for each of the features `names`."""
    entries = [result, *result.runners_up]
    missing = np.nan if result.source_tokens else 0.0
    features = np.array([[entry.features.get(name, missing) for name in names] for entry in entries])
    texts = [_LAYOUT_MARKS.sub(lambda marks: marks[0].replace("|", _BAR), entry.text) for entry in entries]
    scores = np.array([entry.score for entry in entries])
    nbest = NbestList(texts, features, scores, tuple(names), absent=np.isnan(features))
    source_places = _places_among_words(result.source_words, result.source)
    return format_nbest(number, nbest, [_word_links(model, entry, source_places) for entry in entries])


def text_of_entry(hypothesis: str) -> str:
    """Undo the escaping of `as_nbest`."""
    return _ESCAPED_MARKS.sub(lambda marks: marks[0].replace(_BAR, "|"), hypothesis)


def _word_links(model: Model, entry: Result, source_places: dict[int, int]) -> str:
    """As in Moses, they count what spaces part in the input's line and in the entry's text."""
    places = _places_among_words(target_words(model, entry), entry.text)
    links = {
        (source_places[given], places[written])
        for given, written in entry.links or ()
        if given in source_places and written in places
    }
    return " ".join(f"{given}-{written}" for given, written in sorted(links))


def _places_among_words(tokens: Sequence[str], text: str) -> dict[int, int]:
    """For each token, the word of `text` in which it starts. Tags, number formats and quotes make the two differ."""
    token_fragments, token_of = _fragments(tokens)
    text_fragments, word_of = _fragments(_WORD.findall(text))
    if token_fragments == text_fragments:
        pairs = list(zip(token_of, word_of, strict=True))
    else:
        pairs = []
        for _, start, end, text_start, text_end in SequenceMatcher(None, token_fragments, text_fragments).get_opcodes():
            if text_end > text_start:
                stretch = (text_end - text_start) / max(end - start, 1)
                pairs += [(token_of[at], word_of[text_start + int((at - start) * stretch)]) for at in range(start, end)]
    return dict(reversed(pairs))


def _fragments(words: Sequence[str]) -> tuple[list[str], list[int]]:
    """Runs of letters and single marks, each with the position of its word."""
    fragments, positions = [], []
    for position, word in enumerate(words):
        for fragment in _FRAGMENT.findall(word.casefold()):
            fragments.append(fragment)
            positions.append(position)
    return fragments, positions
