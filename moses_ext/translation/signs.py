"""What hints at the quality of a chosen entry. The names are those of a model's stored weights for its confidence."""

from collections.abc import Sequence

import numpy as np
import regex
from rapidfuzz.distance import Indel

from moses_ext.memory.matches import best_matches
from moses_ext.model.opening import Model
from moses_ext.translation.features import language_model_scores, lexicon_scores
from moses_ext.translation.selection import Selection
from moses_ext.translation.words import unknown_positions
from tuning import agreement

Signs = dict[str, float]

_RARE_UP_TO = 3  # occurrences
_TABLE_SCORES = "TranslationModel"
# Codes and names come through as they are. Japanese endings and particles follow each writer's taste.
_KINDS_OF_LETTER = {"ascii": regex.compile("[A-Za-z]"), "hiragana": regex.compile(r"\p{Hiragana}")}


def signs_of(model: Model, selection: Selection) -> Signs:
    signs = _of_the_text(model, selection) | _of_the_list(selection)
    if model.has("index"):
        signs |= _of_the_words(model, selection) | _of_similar_pairs(model, selection)
    return signs


def _of_the_text(model: Model, selection: Selection) -> Signs:
    table, target = selection.candidates.table, selection.tokens()
    source, letters = table.tokens, "".join(target)
    return {
        "length": float(np.log1p(len(source))),
        "length ratio": float(np.log((len(target) + 1) / (len(source) + 1))),
        "letters": sum(map(len, filter(str.isalpha, source))) / len(" ".join(table.written or source)),
        "copied": sum(token in source for token in target) / max(len(target), 1),
        "language model": language_model_scores(model.language_model, [" ".join(target)])[0] / (len(target) + 1),
        **{name: len(kind.findall(letters)) / max(len(letters), 1) for name, kind in _KINDS_OF_LETTER.items()},
    }


def _of_the_list(selection: Selection) -> Signs:
    """An entry that no table has made goes by the scores of the decoder's best."""
    nbest, words = selection.candidates.nbest, len(selection.candidates.table.tokens)
    own = nbest.features[selection.best]
    values = zip(nbest.names, np.where(np.isnan(own), nbest.features[0], own).tolist(), strict=True)
    return {
        "entries": float(np.log(len(nbest))),
        "agreement": float(agreement([nbest.hypotheses[selection.best]], nbest)[0]),
        **{f"{name} a word": value / words for name, value in values if name.startswith(_TABLE_SCORES)},
    }


def _of_the_words(model: Model, selection: Selection) -> Signs:
    table, target, index = selection.candidates.table, selection.tokens(), model.index
    source = table.tokens
    explained, covered = lexicon_scores(index, source, [" ".join(target)])[0].tolist()
    words = list(filter(str.isalpha, source))
    counts = np.array(index.source_counts(words))
    return {
        "unknown": len(unknown_positions(model, source, table.written or source) or ()) / len(source),
        "explained": explained / max(len(target), 1),
        "explained letters": _mean_by_letters(index.link_strengths(source, target).max(axis=0), target),
        "covered": covered / len(source),
        "rare letters": _mean_by_letters(counts <= _RARE_UP_TO, words),
        "frequency": _mean_by_letters(np.log1p(counts), words),
    }


def _mean_by_letters(values: np.ndarray, words: Sequence[str]) -> float:
    return float(np.average(values, weights=list(map(len, words)))) if words else 0.0


def _of_similar_pairs(model: Model, selection: Selection) -> Signs:
    table, text = selection.candidates.table, " ".join(selection.tokens())

    def likeness(target: Sequence[str]) -> float:
        return Indel.normalized_similarity(text, " ".join(target))

    neighbours = [row for rows, _ in table.neighbours for row in rows.tolist()]
    match = next(iter(best_matches(model.pairs, table.tokens, 1)), None)
    return {
        "nearest cosine": max((float(cosines.max(initial=0)) for _, cosines in table.neighbours), default=0.0),
        "like a neighbour": max((likeness(model.pairs.target(row)) for row in neighbours), default=0.0),
        "match rate": match.letter_rate if match else 0.0,
        "like the match": match.letter_rate * likeness(match.pair.target) if match else 0.0,
    }
