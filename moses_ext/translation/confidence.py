"""How good a translation is likely to be: an estimate of its sentence chrF, fitted to the dev set."""

from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz.distance import Indel

from moses_ext.memory.matches import best_matches
from moses_ext.model.opening import Model
from moses_ext.translation.features import language_model_scores, lexicon_scores
from moses_ext.translation.selection import Selection
from moses_ext.translation.words import unknown_positions
from tuning import agreement

BIAS = "bias"
_RIDGE = 10.0


def confidence_of(model: Model, pieces: Sequence[Selection]) -> float | None:
    """From 0 to 1, for the pieces of a line. None for an empty line, and for a model whose tuning has not fitted it."""
    weights = model.manifest.tuned.confidence if model.manifest.tuned else {}
    if not (weights and pieces):
        return None
    estimates = []
    for piece in pieces:
        values = signs_of(model, piece)
        estimates.append(weights[BIAS] + sum(weights.get(name, 0) * value for name, value in values.items()))
    lengths = [len(piece.candidates.table.tokens) for piece in pieces]
    return float(np.average(np.clip(estimates, 0, 1), weights=lengths))


def signs_of(model: Model, selection: Selection) -> dict[str, float]:
    """What hints at the quality of the chosen entry. The names are those of the stored weights."""
    table, nbest = selection.candidates.table, selection.candidates.nbest
    source, target, text = table.tokens, selection.tokens(), nbest.hypotheses[selection.best]
    signs = {
        "length": float(np.log1p(len(source))),
        "length ratio": float(np.log((len(target) + 1) / (len(source) + 1))),
        "letters": sum(map(len, filter(str.isalpha, source))) / len(" ".join(table.written or source)),
        "entries": float(np.log(len(nbest))),
        "copied": sum(token in source for token in target) / max(len(target), 1),
        "agreement": float(agreement([text], nbest)[0]),
        "language model": language_model_scores(model.language_model, [text])[0] / (len(target) + 1),
    }
    if not model.has("index"):
        return signs
    explained, covered = lexicon_scores(model.index, source, [text])[0].tolist()
    strengths = model.index.link_strengths(source, target).max(axis=0)
    signs |= {
        "unknown": len(unknown_positions(model, source, table.written or source) or ()) / len(source),
        "explained": explained / max(len(target), 1),
        "explained letters": float(np.average(strengths, weights=list(map(len, target)))) if target else 0.0,
        "covered": covered / len(source),
        "nearest cosine": max((float(cosines.max(initial=0)) for _, cosines in table.neighbours), default=0.0),
        "match rate": 0.0,
        "like the match": 0.0,
    }
    for match in best_matches(model.pairs, source, 1):
        signs["match rate"] = match.letter_rate
        signs["like the match"] = match.letter_rate * Indel.normalized_similarity(text, " ".join(match.pair.target))
    return signs


def fit_confidence(signs: Sequence[Mapping[str, float]], qualities: Sequence[float]) -> dict[str, float]:
    """Ridge regression on standardised signs, so that a small dev set gives little more than its mean."""
    names = list(signs[0])
    values, wanted = np.array([[own[name] for name in names] for own in signs]), np.array(qualities)
    means, deviations = values.mean(axis=0), values.std(axis=0).clip(min=1e-3)
    scaled = (values - means) / deviations
    weights = np.linalg.solve(scaled.T @ scaled + _RIDGE * np.eye(len(names)), scaled.T @ wanted) / deviations
    return {BIAS: float(wanted.mean() - weights @ means), **dict(zip(names, weights.tolist(), strict=True))}
