"""Learning the usual spelling of each word, to put capitals back into lowercased translations."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from moses_ext.errors import ModelError
from moses_ext.text.splitting import SENTENCE_ENDS
from moses_ext.util.files import write_text

_FILE_NAME = "recaser.json"
_FORMAT = 1
# How many occurrences the word's overall counts are worth beside those next to one neighbour.
_PRIOR_WEIGHT = 1.0

Counts = dict[str, dict[str, int]]


class Recaser:
    """Picks a spelling by naive Bayes over the word and its two neighbours.

    `spellings` is {word: {spelling: count}}. `contexts` is the same for "previous >word" and "word< next",
    kept only where the word was seen in another spelling than its usual one. A capital that only starts a
    sentence, or stands in a heading, says nothing about its word and is not counted.
    """

    def __init__(self, spellings: Counts, contexts: Counts) -> None:
        self._spellings = spellings
        self._contexts = contexts

    @classmethod
    def train(cls, sentences: Iterable[Sequence[str]]) -> "Recaser":
        """Learn from sentences of escaped tokens that still have their case."""
        return cls({}, {}).updated(sentences)

    def updated(self, sentences: Iterable[Sequence[str]]) -> "Recaser":
        """A new recaser with the counts of `sentences` added."""
        informative = [sentence for sentence in sentences if not _is_heading(sentence)]
        words = Counter(sentence[i] for sentence in informative for i in _telling_positions(sentence, with_starts=True))
        spellings = _added(self._spellings, (((word.lower(), word), n) for word, n in words.items()))
        varying = {form for forms in spellings.values() if len(forms) > 1 for form in forms}
        neighbours = Counter(
            (context, sentence[i])
            for sentence in informative
            for i in _telling_positions(sentence, with_starts=False)
            if sentence[i] in varying
            for context in _contexts(sentence, i)
        )
        usual = {max(forms, key=forms.__getitem__) for forms in spellings.values()}
        contexts = _added(self._contexts, neighbours.items())
        return Recaser(spellings, {key: forms for key, forms in contexts.items() if not usual >= forms.keys()})

    def spelling(self, tokens: Sequence[str], position: int) -> str | None:
        """How `tokens[position]` is spelled inside a sentence, or None if the word was never seen there."""
        forms = self._spellings.get(tokens[position].lower())
        if not forms:
            return None
        total = sum(forms.values())
        seen = [self._contexts.get(context, {}) for context in _contexts(tokens, position)]

        def score(form: str) -> float:
            prior = forms[form] / total
            return prior * math.prod(counts.get(form, 0) / prior + _PRIOR_WEIGHT for counts in seen)

        return max(forms, key=score)

    def save(self, folder: Path) -> None:
        stored = {"format": _FORMAT, "spellings": self._spellings, "contexts": self._contexts}
        write_text(folder / _FILE_NAME, json.dumps(stored, ensure_ascii=False, separators=(",", ":")))

    @classmethod
    def load(cls, folder: Path) -> "Recaser":
        path = folder / _FILE_NAME
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > _FORMAT:
                raise ModelError(f"{path} was written by a later release of moses-ext. Upgrade to read it.")
            return cls(stored["spellings"], stored["contexts"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise ModelError(f"{path} is missing or damaged. Copy or train the model again.") from None


def sentence_starts(tokens: Sequence[str]) -> set[int]:
    """Where the first word or number of each sentence stands. Tokens are escaped."""
    starts = set()
    waiting = True
    for position, token in enumerate(tokens):
        if token in SENTENCE_ENDS:
            waiting = True
        elif waiting and _can_start_sentence(token):
            starts.add(position)
            waiting = False
    return starts


def _can_start_sentence(token: str) -> bool:
    is_placeholder = token[0] in "%{$_" and len(token) > 1
    return token[0].isalnum() or is_placeholder


def _telling_positions(sentence: Sequence[str], with_starts: bool) -> Iterator[int]:
    """Where a word's case is its own. `with_starts` admits a first word that is not simply capitalised."""
    starts = sentence_starts(sentence)
    for position, token in enumerate(sentence):
        has_case = token[0] != "&" and token.lower() != token.upper()
        if has_case and (position not in starts or (with_starts and token != token.capitalize())):
            yield position


def _is_heading(sentence: Sequence[str]) -> bool:
    capitalised = sum(token[0].isupper() for token in sentence)
    return capitalised >= 3 and not any(token[0].islower() for token in sentence)


def _contexts(tokens: Sequence[str], position: int) -> tuple[str, str]:
    before = tokens[position - 1] if position else ""
    after = tokens[position + 1] if position + 1 < len(tokens) else ""
    return f"{before} >{tokens[position]}".lower(), f"{tokens[position]}< {after}".lower()


def _added(old: Counts, new: Iterable[tuple[tuple[str, str], int]]) -> Counts:
    counts: Counts = defaultdict(dict, {key: dict(forms) for key, forms in old.items()})
    for (key, form), count in new:
        counts[key][form] = counts[key].get(form, 0) + count
    return dict(counts)
