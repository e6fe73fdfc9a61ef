"""`explain`: Tables 2 and 3 of Costa-jussà et al. 2014 for any sentence, and the n-best entries behind the choice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.evaluation import METRICS
from moses_ext.explanation.evidence import Evidence, Phrase
from moses_ext.explanation.meanings import feature_meanings
from moses_ext.explanation.phrases import phrases_used, single_words
from moses_ext.explanation.similarity import TrainingPair, nearest_pairs
from moses_ext.model.opening import Model
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.codec import Source
from moses_ext.text.limits import MAX_SENTENCE_TOKENS
from moses_ext.translation.choice import Choice, Selection, make_choice, select_best
from moses_ext.translation.engine import Engine
from moses_ext.translation.features import NbestFeature
from moses_ext.translation.marked import read_line, whole_sentence
from moses_ext.translation.result import result_of
from moses_ext.translation.sources import CandidateList
from moses_ext.translation.stored import stored_translation
from moses_ext.translation.translator import translate_lines
from moses_ext.unknown.proposing import Guess
from moses_ext.util.blas import one_blas_thread
from moses_ext.util.files import StrPath


@dataclass(frozen=True)
class Entry:
    """A translation of the n-best list. `score` is the scorer's, or the decoder's if the model is not tuned."""

    text: str
    chosen: bool
    score: float
    decoder_rank: int
    """Its place in the list, where the entries of further sources follow the decoder's."""
    features: dict[str, float]
    """Without those that the entry lacks."""
    origins: Sequence[str] = ("decoder",)
    """All that gave it: the decoder, a neural search, the subword system, a pretrained model."""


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
    engine = Engine(opened, replace(options or DecoderOptions(), scheduler=None), features)
    source = read_line(opened, engine.xml_input, sentence.strip(), "the sentence", 1, whole=True)
    if not 1 <= len(source.tokens) <= MAX_SENTENCE_TOKENS:
        raise InputError(f"The sentence has {len(source.tokens)} words. Give one of 1 to {MAX_SENTENCE_TOKENS}.")
    choice = make_choice(engine).listing_at_least(top)

    with one_blas_thread(engine.blas_libraries):
        evidence = Evidence(opened, source.tokens, top, examples)
        tables = engine.tables([whole_sentence(source)])
        if opened.spaces:
            tables.append(_table_without_context(opened, tables[0], evidence))
        selections = select_best(engine, tables, choice)
        entries = _entries(engine, selections[0], source, top)
    with_context = selections[0]
    without_context = selections[1] if opened.spaces else None
    derived = all(selection.candidates.derivation(selection.best) for selection in selections)
    find_phrases = phrases_used if derived else single_words
    translation, notes = entries[0].text, _notes(engine, choice, source, evidence)
    if not derived:
        notes.append(_note_on_single_words(selections))
    notes += _notes_on_guesses(opened, tables[0])
    if (count := len(read_line(opened, engine.xml_input, sentence, "the sentence", 1).sentences)) > 1:
        (result,) = translate_lines(engine, make_choice(engine), [sentence.strip()], "the sentence")
        translation = result.text
        notes.append(f"The translation was made in {count} parts. All else here takes the line as one sentence.")
    if stored := stored_translation(engine, choice, sentence.strip()):
        translation = " ".join(stored.text.splitlines())
        notes.append(f"The translation is the stored one ({stored.entry.origin}). All else shows what decoding gives.")
    cosines = zip(opened.spaces, evidence.cosines, strict=True)
    return Explanation(
        src_lang=opened.src_lang,
        tgt_lang=opened.tgt_lang,
        source=" ".join(sentence.split()),
        translation=translation,
        without_context=result_of(source, [[without_context]]).text if without_context else None,
        reference=reference and " ".join(reference.split()),
        phrases=find_phrases(evidence, with_context, without_context),
        neighbours={space.kind: nearest_pairs(opened, row, top) for space, row in cosines},
        entries=entries,
        meanings={
            name: text
            for name, text in feature_meanings(opened).items()
            if any(name in entry.features for entry in entries)
        },
        notes=notes,
    )


def _table_without_context(model: Model, table: SentenceTable, evidence: Evidence) -> SentenceTable:
    """With equal cosines the weighted p(e|f) is the plain relative frequency, and the largest cosine ranks nothing.

    Weights of 0 would be no fair baseline: tuning moves the weight of p(e|f) to its weighted twin. The largest
    cosine also acts as a phrase penalty, which it keeps by taking its usual level in this sentence's table.
    """
    equal_cosines = [np.full(len(model.pairs), level, np.float32) for level in evidence.usual_cosines()]
    return replace(table, pairs=model.table_maker.table(table.tokens, equal_cosines).pairs, neighbours=())


def _entries(engine: Engine, selection: Selection, source: Source, top: int) -> list[Entry]:
    """The chosen entry, then the others by score. Features that the scorer does not use are computed too."""
    table, nbest = selection.candidates.table, selection.candidates.nbest
    by_score = np.argsort(-selection.scores, kind="stable").tolist()
    ranks = list(dict.fromkeys([selection.best, *by_score]))[:top]
    unused = [name for name in engine.feature_names() if name not in (*nbest.names, *engine.source_names())]
    (shown,) = engine.extend([CandidateList(table, nbest.take(ranks))], unused)
    entries = []
    for row, rank in enumerate(ranks):
        result = result_of(source, [[Selection(shown, selection.scores[ranks], row)]])
        # From the whole list, which knows each entry's word links.
        text = result_of(source, [[replace(selection, best=rank)]]).text
        origins = selection.candidates.origins(rank)
        entries.append(Entry(text, rank == selection.best, result.score, rank + 1, result.features, origins))
    return entries


def _notes_on_guesses(model: Model, table: SentenceTable) -> list[str]:
    guesses: dict[str, list[str]] = defaultdict(list)
    for given in table.constraints.given:
        if isinstance(given, Guess):
            word = "".join(model.codec.readable(table.tokens[given.start : given.end], is_source=True))
            guesses[word].append("".join(model.codec.readable(given.tokens, is_source=False)))
    return [
        f'The table has nothing for "{word}". The decoder chose among these guesses: {", ".join(dict.fromkeys(texts))}.'
        for word, texts in guesses.items()
    ]


def _notes(engine: Engine, choice: Choice, source: Source, evidence: Evidence) -> list[str]:
    model, notes = engine.model, []
    if not model.spaces:
        notes.append("This model has no source context.")
    if not model.manifest.tuned:
        notes.append("This model has not been tuned with moses-ext, so it has its starting weights.")
    elif unused := [name for name in engine.feature_names() if name not in (*choice.features, *engine.source_names())]:
        notes.append(f"The scorer was tuned without {', '.join(unused)}, so these play no part in the choice.")
    if model.scorer and model.scorer.metric.name != "bleu":
        notes.append(f"The weights and the scorer were tuned for {model.scorer.metric.label}.")
    if choice.mbr:
        metric = METRICS[choice.metric]
        notes.append(f"The translation is chosen by minimum Bayes risk under {metric}, so it need not score highest.")
    if model.has("index") and model.index.has_sentence(source.tokens):
        notes.append("This sentence is in the training data.")
    for space, cosines in zip(model.spaces, evidence.cosines, strict=True):
        if not cosines.any():
            notes.append(f"The {space.kind} encoder knows none of this sentence's words, so all its cosines are 0.")
    return notes


def _note_on_single_words(selections: Sequence[Selection]) -> str:
    cause = "Moses does not say here which pairs it used."
    if not all(selection.candidates.is_decoders(selection.best) for selection in selections):
        cause = "A translation here is not the decoder's, so it was not made of the table's pairs."
    return (
        f"{cause} Single words are shown, with the corpus's probabilities, "
        "and the likeliest target that occurs in a translation is marked as used."
    )
