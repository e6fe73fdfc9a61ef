"""A result in full: as a JSON object, and as an n-best list in Moses's layout."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from moses_ext.memory.matches import best_matches, match_rate
from moses_ext.model.opening import Model
from moses_ext.translation.result import Links, Result
from moses_ext.translation.words import target_words, written_pair
from tuning import NbestList, format_nbest

# What a reader of n-best files would take for the end of a field, or for a phrase's span.
_LAYOUT_MARKS = re.compile(r"\|{3,}|(?<!\S)\|\d+-\d+\|(?!\S)")
_BAR = "&#124;"
_ESCAPED_MARKS = re.compile(rf"(?:{_BAR}){{3,}}|(?<!\S){_BAR}\d+-\d+{_BAR}(?!\S)")
# JSON leaves these as they are, but many programs end a line at them.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_FRAGMENT = re.compile(r"\w+|\S")
_WORD = re.compile(r"[^ \t]+")


def as_json(model: Model, result: Result, with_memory: bool = True) -> str:
    """One line."""
    fields = {
        "text": result.text,
        "source_tokens": result.source_words,
        "tokens": target_words(model, result),
        "links": result.links,
        "unknown": None if result.unknown is None else [result.source_words[place] for place in result.unknown],
        "confidence": None if result.confidence is None else round(result.confidence, 3),
        "memory": _best_match(model, result) if with_memory else None,
    }
    return json.dumps(fields, ensure_ascii=False).translate(_LINE_ENDS)


def _best_match(model: Model, result: Result) -> dict[str, object] | None:
    if result.stored:
        (source, target, *_), origin = result.stored.entry
    elif model.has("index") and (matches := best_matches(model.pairs, result.source_tokens, 1)):
        (source, target), origin = written_pair(model, matches[0].row), matches[0].origin
    else:
        return None
    rate = round(match_rate(result.source, source), 3)
    return {
        "source": source,
        "target": target,
        "origin": str(origin) or None,
        "match": rate,
        "used": bool(result.stored),
    }


def as_nbest(model: Model, number: int, result: Result, names: Sequence[str]) -> str:
    """The lines of the chosen entry and its runners-up. A line without words has 0 for each of the features `names`."""
    entries = [result, *result.runners_up]
    missing = np.nan if result.source_tokens else 0.0
    features = np.array([[entry.features.get(name, missing) for name in names] for entry in entries])
    texts = [_LAYOUT_MARKS.sub(lambda marks: marks[0].replace("|", _BAR), entry.text) for entry in entries]
    scores = np.array([entry.score for entry in entries])
    nbest = NbestList(texts, features, scores, tuple(names), absent=np.isnan(features))
    source_places = _places_among_words(result.source_words, result.source)
    links = (_word_links(model, entry, source_places) for entry in entries)
    return format_nbest(number, nbest, [" ".join(f"{given}-{written}" for given, written in own) for own in links])


def text_of_entry(hypothesis: str) -> str:
    """Undo the escaping of `as_nbest`."""
    return _ESCAPED_MARKS.sub(lambda marks: marks[0].replace(_BAR, "|"), hypothesis)


def links_between_words(model: Model, entry: Result, source: str) -> Links:
    """As in Moses, they count what spaces part in the line `source` and in the entry's text."""
    return _word_links(model, entry, _places_among_words(entry.source_words, source))


def _word_links(model: Model, entry: Result, source_places: dict[int, int]) -> Links:
    places = _places_among_words(target_words(model, entry), entry.text)
    links = {
        (source_places[given], places[written])
        for given, written in entry.links or ()
        if given in source_places and written in places
    }
    return sorted(links)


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
