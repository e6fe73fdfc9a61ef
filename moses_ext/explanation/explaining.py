"""`explain`: Tables 2 and 3 of Costa-jussà et al. 2014 for any sentence, and the n-best entries behind the choice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from moses_ext.decoders.base import DecoderOptions
from moses_ext.decoders.embedded import EmbeddedDecoder, Step
from moses_ext.errors import InputError
from moses_ext.explanation.evidence import Evidence, Phrase, Scores, Words, likeliest_first, placements, scores_beside
from moses_ext.explanation.similarity import TrainingPair, nearest_pairs
from moses_ext.ini.initial import TABLE
from moses_ext.model.opening import Model, StrPath
from moses_ext.tables.sentence import RULE_TYPES, SentenceTable
from moses_ext.text.limits import MAX_SENTENCE_TOKENS, check_token_lengths
from moses_ext.text.tokenising import Tokenised
from moses_ext.translation.engine import Engine
from moses_ext.translation.features import OVERLAP_NAMES, NbestFeature
from moses_ext.translation.translator import Choice, is_training_sentence, make_choice
from tuning import NbestList

_MEANINGS = {
    "LM0": "language model",
    "Distortion0": "distortion",
    "WordPenalty0": "word penalty",
    "PhrasePenalty0": "phrase penalty",
    "UnknownWordPenalty0": "unknown words",
    "NeuralForward": "neural model, left to right",
    "NeuralR2L": "neural model, right to left",
    "NeuralInverse": "neural model, target to source",
    **{name: f"{order}-grams shared with the nearest pairs" for order, name in enumerate(OVERLAP_NAMES, 1)},
}
_TABLE_SCORES = ("p(f|e)", "lexical p(f|e)", "p(e|f)", "lexical p(e|f)")
_TURNS = [f"{turn} {side}" for side in ("before", "after") for turn in ("monotone", "swap", "jump")]


@dataclass(frozen=True)
class Entry:
    """A translation of the n-best list. `score` is the scorer's, or the decoder's if the model is not tuned."""

    text: str
    chosen: bool
    score: float
    decoder_rank: int
    features: dict[str, float]


@dataclass(frozen=True)
class Explanation:
    src_lang: str
    tgt_lang: str
    source: str
    translation: str
    """What `translate` gives."""
    without_context: str | None
    """From the same weights, when all training sentences count as equally similar. None without context."""
    reference: str | None
    phrases: list[Phrase]
    neighbours: dict[str, list[TrainingPair]]
    """The nearest training pairs under each encoder."""
    entries: list[Entry]
    meanings: dict[str, str]
    """What the entries' features are, where that is known."""
    notes: list[str]


@dataclass(frozen=True)
class _Outcome:
    table: SentenceTable
    nbest: NbestList
    best: int
    steps: list[Step] | None
    """Of the best entry; None if Moses decoded."""

    @property
    def words(self) -> list[str]:
        return _words(self.nbest.hypotheses[self.best])


@dataclass(frozen=True)
class _Indifferent:
    """Stands in for a sentence space: every training sentence has the same cosine."""

    space: Any
    cosine: float

    def similarities(self, sentences: Sequence[Sequence[str]]) -> NDArray[np.float32]:
        return np.full((len(sentences), len(self.space)), self.cosine, np.float32)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.space, name)


def explain(
    model: StrPath,
    sentence: str,
    options: DecoderOptions | None = None,
    *,
    reference: str | None = None,
    top: int = 5,
    examples: int = 2,
    features: Sequence[NbestFeature] = (),
) -> Explanation:
    """`top` limits the targets of a phrase, the nearest pairs and the entries; `examples`, the pairs for a target."""
    if top < 1 or examples < 0:
        raise InputError(f"Cannot show the top {top} with {examples} examples each. Ask for at least 1 and 0.")
    opened = Model(model)
    source = _checked(opened, sentence)
    engine = Engine(opened, replace(options or DecoderOptions(), scheduler=None), features)
    choice = make_choice(engine)
    with threadpool_limits(1, "blas"):
        evidence = Evidence(opened, source.tokens, top, examples)
        outcome = _decode(engine, choice, engine.tables([tuple(source.tokens)])[0], top)
        plain = None
        if opened.spaces:
            plain = _decode(engine, choice, _table_without_context(opened, source.tokens, evidence), 1)
        entries = _entries(engine, choice, outcome, source, top)
    phrases = (_phrases_used if engine.embedded else _single_words)(evidence, outcome, plain)
    return Explanation(
        opened.src_lang,
        opened.tgt_lang,
        " ".join(sentence.split()),
        opened.detokeniser.restore(outcome.words, source),
        opened.detokeniser.restore(plain.words, source) if plain else None,
        reference and " ".join(reference.split()),
        phrases,
        {s.kind: nearest_pairs(opened, row, top) for s, row in zip(opened.spaces, evidence.cosines, strict=True)},
        entries,
        {name: meaning for name, meaning in _meanings(engine).items() if name in entries[0].features},
        _notes(engine, choice, source, evidence),
    )


def _checked(model: Model, sentence: str) -> Tokenised:
    source = model.source_tokeniser.tokenise(sentence)
    check_token_lengths(source.tokens, "the sentence", 1)
    if not 1 <= len(source.tokens) <= MAX_SENTENCE_TOKENS:
        raise InputError(f"The sentence has {len(source.tokens)} words. Give one of 1 to {MAX_SENTENCE_TOKENS}.")
    return source


def _words(hypothesis: str) -> list[str]:
    return [word for word in hypothesis.split(" ") if word]


def _decode(engine: Engine, choice: Choice, table: SentenceTable, least: int) -> _Outcome:
    # A scorer sees entries relative to their list, so its list is as long as in `translate`.
    size, derivations = choice.nbest if choice.use_scorer else max(choice.nbest, least), None
    if isinstance(engine.decoder, EmbeddedDecoder):
        (decoded,) = engine.decoder.derive([table], choice.search, size)
        nbest, derivations = decoded.nbest, decoded.derivations()
    else:
        (nbest,) = engine.decoder.decode([table], choice.search, size)
    (nbest,) = engine.with_features([table], [nbest], choice.features)
    best = choice.best(engine, nbest)
    return _Outcome(table, nbest, best, derivations[best] if derivations else None)


def _table_without_context(model: Model, tokens: Sequence[str], evidence: Evidence) -> SentenceTable:
    """With equal cosines the weighted p(e|f) is the plain relative frequency, and the largest cosine ranks nothing.

    Weights of 0 would be no fair baseline: tuning moves the weight of p(e|f) to its weighted twin. The largest
    cosine also acts as a phrase penalty, which it keeps by taking its usual level in this sentence's table.
    """
    spaces = [_Indifferent(space, level) for space, level in zip(model.spaces, evidence.usual_cosines(), strict=True)]
    return replace(replace(model.table_maker, spaces=cast(Any, spaces)).tables([tokens])[0], neighbours=())


def _phrases_used(evidence: Evidence, outcome: _Outcome, plain: _Outcome | None) -> list[Phrase]:
    """The source sides of either derivation, in the sentence's order."""
    spans: dict[Words, tuple[int, int]] = {}
    scores: dict[Words, Scores] = defaultdict(dict)
    used: list[dict[Words, set[Words]]] = [defaultdict(set), defaultdict(set)]
    for targets, own in zip(used, (outcome, plain), strict=True):
        steps = own.steps or [] if own else []
        for number, step in enumerate(steps):
            if step.pairs is not None:
                source, target = map(tuple, step.pairs.pair(step.row)[:2])
                # A user's table is pruned by weights and context, so the two runs may see different rivals.
                scores[source] = {**scores_beside(step.pairs, step.row), **scores[source]}
                targets[source].add(target)
            elif step.source_end - step.source_start == 1 and not any(step[:2] == s[:2] for s in steps[:number]):
                source = (outcome.table.tokens[step.source_start],)
            else:
                continue  # a glue rule
            spans.setdefault(source, (step.source_start, -step.source_end))
    ordered = sorted(spans, key=spans.__getitem__)
    return [evidence.phrase(source, scores[source], used[0][source], used[1][source]) for source in ordered]


def _single_words(evidence: Evidence, outcome: _Outcome, plain: _Outcome | None) -> list[Phrase]:
    """Without a derivation: each word that the index has, with the targets that occur in either translation."""

    def occurring(scores: Scores, own: _Outcome | None) -> list[Words]:
        return [target for target in scores if own and any(placements(target, own.words))][:1]

    found = {(word,): likeliest_first(evidence.indexed((word,))) for word in outcome.table.tokens}
    return [
        evidence.phrase(source, scores, occurring(scores, outcome), occurring(scores, plain))
        for source, scores in found.items()
        if scores
    ]


def _entries(engine: Engine, choice: Choice, outcome: _Outcome, source: Tokenised, top: int) -> list[Entry]:
    """The chosen entry, then the others by score. Features that the scorer does not use are computed too."""
    nbest, scorer = outcome.nbest, engine.model.scorer
    scores = scorer.score(nbest) if scorer and choice.use_scorer else nbest.totals
    ranks = list(dict.fromkeys([outcome.best, *np.argsort(-scores, kind="stable").tolist()]))[:top]
    unused = [name for name in engine.feature_names() if name not in nbest.names]
    (shown,) = engine.with_features([outcome.table], [nbest.take(ranks)], unused)
    return [
        Entry(
            engine.model.detokeniser.restore(_words(text), source),
            rank == outcome.best,
            float(scores[rank]),
            rank + 1,
            dict(zip(shown.names, values, strict=True)),
        )
        for rank, text, values in zip(ranks, shown.hypotheses, shown.features.tolist(), strict=True)
    ]


def _meanings(engine: Engine) -> dict[str, str]:
    model, ini = engine.model, engine.system.ini
    context = model.table_maker.context_columns() if model.spaces else []
    scores = {"LexicalReordering0": _TURNS, TABLE: [*_TABLE_SCORES, *context, *RULE_TYPES * ini.hierarchical]}
    if model.manifest.attached:
        scores |= {TABLE: [*_TABLE_SCORES], "Context0": context}
    if ini.hierarchical:
        scores["TranslationModel1"] = ["glue rules"]
    meanings = dict(_MEANINGS)
    for feature in ini.features:
        if len(columns := ini.columns(feature)) == len(scores.get(feature.name, ())):
            meanings.update(zip(columns, scores.get(feature.name, ()), strict=True))
    return meanings


def _notes(engine: Engine, choice: Choice, source: Tokenised, evidence: Evidence) -> list[str]:
    model, notes = engine.model, []
    if not model.spaces:
        notes.append("This model has no source context.")
    if not model.manifest.tuned:
        notes.append("This model has not been tuned with moses-ext, so it has its starting weights.")
    elif unused := [name for name in engine.feature_names() if name not in choice.features]:
        notes.append(f"The scorer was tuned without {', '.join(unused)}, so these play no part in the choice.")
    if choice.mbr or (choice.mbr is None and model.scorer and model.scorer.mbr):
        notes.append("The translation is chosen by minimum Bayes risk, so it need not have the highest score.")
    if is_training_sentence(model, source.tokens):
        notes.append("This sentence is in the training data, where a cosine of 1 flatters the context scores.")
    for space, cosines in zip(model.spaces, evidence.cosines, strict=True):
        if not cosines.any():
            notes.append(f"The {space.kind} encoder knows none of this sentence's words, so all its cosines are 0.")
    if not engine.embedded:
        notes.append(
            "Moses does not say here which pairs it used. Single words are shown, with the corpus's probabilities, "
            "and the likeliest target that occurs in a translation is marked as used."
        )
    return notes
