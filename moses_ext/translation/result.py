"""What translating a line gives. Everything that is written out comes from it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from moses_ext.model.opening import Model
from moses_ext.text.fixed.tokenising import Tokenised
from moses_ext.translation.choice import Selection

Links = list[tuple[int, int]]


@dataclass(frozen=True)
class Result:
    text: str
    """Detokenised and cased."""
    source_tokens: Sequence[str]
    tokens: Sequence[str]
    links: Links | None
    """(source token, token); None for an entry that did not come from the decoder."""
    features: dict[str, float]
    """Without those that the entry lacks."""
    score: float


def result_of(model: Model, source: Tokenised, pieces: Sequence[Selection]) -> Result:
    """A line's result from the chosen entries of the pieces that it was translated in. Their scores add up."""
    tokens: list[str] = []
    links: Links | None = []
    features: dict[str, float] = defaultdict(float)
    score, source_start = 0.0, 0
    for piece in pieces:
        nbest, piece_links = piece.candidates.nbest, piece.candidates.links(piece.best)
        if links is None or piece_links is None:
            links = None
        else:
            links += [(source_start + given, len(tokens) + written) for given, written in piece_links]
        for name, value in zip(nbest.names, nbest.features[piece.best].tolist(), strict=True):
            if not math.isnan(value):
                features[name] += value
        tokens += [word for word in nbest.hypotheses[piece.best].split(" ") if word]
        score += float(piece.scores[piece.best])
        source_start += len(piece.candidates.table.tokens)
    return Result(model.detokeniser.restore(tokens, source), source.tokens, tokens, links, dict(features), score)
