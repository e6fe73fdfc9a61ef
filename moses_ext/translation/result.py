"""What translating a line gives. Everything that is written out comes from it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from moses_ext.memory.exact import Stored
from moses_ext.text.codec import Source, Spelled, Translation
from moses_ext.translation.selection import Selection

Links = list[tuple[int, int]]


@dataclass(frozen=True)
class Result:
    text: str
    """Detokenised and cased."""
    source_tokens: Sequence[str]
    tokens: Sequence[str]
    links: Links | None
    """(source token, token); None if they are not on record."""
    features: dict[str, float]
    """Without those that the entry lacks."""
    score: float
    source: str = ""
    """The line that was translated. This and the fields below are set for the chosen entry of a line of input."""
    source_words: Sequence[str] = ()
    """Each of `source_tokens` as the line spells it. Runners-up have these too."""
    unknown: Sequence[int] | None = None
    """The positions of the source's words that the corpus lacks; None if the model has no corpus."""
    runners_up: Sequence["Result"] = ()
    """Only if the choice asks for them."""
    stored: Stored | None = None
    """What the text was taken from, if the memory has the line."""
    confidence: float | None = None
    """From 0 to 1. None if only the text was asked for, or the model's tuning has not set it."""


def result_of(source: Source, sentences: Sequence[Sequence[Selection]], text_only: bool = False) -> Result:
    """A line's result from the chosen entries of each sentence's pieces. Their scores add up."""
    pieces = [piece for sentence in sentences for piece in sentence]
    features = {} if text_only else _summed_features(pieces)
    score = sum(float(piece.scores[piece.best]) for piece in pieces)
    with_links = source.needs_links or not text_only
    chosen = [[_Chosen.of(piece, with_links) for piece in sentence] for sentence in sentences]
    translations = list(map(_joined, chosen))
    whole = translations[0] if len(chosen) == 1 else _joined([piece for sentence in chosen for piece in sentence])
    return Result(source.write(translations), source.tokens, whole.tokens, whole.links, features, score)


def _summed_features(pieces: Sequence[Selection]) -> dict[str, float]:
    features: dict[str, float] = defaultdict(float)
    for piece in pieces:
        nbest = piece.candidates.nbest
        for name, value in zip(nbest.names, nbest.features[piece.best].tolist(), strict=True):
            if not math.isnan(value):
                features[name] += value
    return dict(features)


class _Chosen(NamedTuple):
    source_length: int
    tokens: list[str]
    links: Links | None
    spelled: Mapping[int, Spelled]

    @classmethod
    def of(cls, piece: Selection, with_links: bool) -> "_Chosen":
        candidates = piece.candidates
        links = candidates.links(piece.best) if with_links else None
        return cls(len(candidates.table.tokens), piece.tokens(), links, piece.spelled())


def _joined(pieces: Sequence[_Chosen]) -> Translation:
    tokens: list[str] = []
    links: Links | None = []
    spelled: dict[int, Spelled] = {}
    source_start = 0
    for piece in pieces:
        if links is None or piece.links is None:
            links = None
        else:
            links += [(source_start + given, len(tokens) + written) for given, written in piece.links]
        spelled |= {len(tokens) + position: word for position, word in piece.spelled.items()}
        tokens += piece.tokens
        source_start += piece.source_length
    return Translation(tokens, links, spelled)
