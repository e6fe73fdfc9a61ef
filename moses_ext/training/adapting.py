"""What `train` had no development text for, and the first `tune` does with its references."""

from dataclasses import replace

import numpy as np

from moses_ext.index.lookup import CorpusIndex
from moses_ext.model.draft import Draft
from moses_ext.model.opening import Model
from moses_ext.text.learned.word_rules import learn_word_rules
from moses_ext.training.aligning_beside import realigned
from moses_ext.training.dev_sets import DevSet
from moses_ext.training.known_links import with_known_links
from moses_ext.training.language_models import add_language_model, stored_shares
from moses_ext.training.parts import AlignedCorpus, add_index
from moses_ext.training.preparation import RawCorpus
from moses_ext.training.respelling import in_spelling_of
from moses_ext.training.subcorpora import Subcorpora, subcorpora_of
from moses_ext.training.unknown_words import add_unknown_words
from moses_ext.training.writing import add_segments, add_writing
from moses_ext.util.progress import log, step


def adapt_to_references(draft: Draft, dev: DevSet, threads: int | None = None) -> DevSet:
    """Respell the corpus if that was asked for, and mix the corpora's language models if they are still pooled.

    Gives `dev` as the model then tokenises it.
    """
    if not (draft.manifest.respell_at_tuning or draft.manifest.corpora):
        return dev
    model = Model.at(draft.folder, draft.manifest)
    target = model.index.target
    subcorpora = subcorpora_of(draft, len(model.index))
    text = _respelled(model, subcorpora, dev, threads) if draft.manifest.respell_at_tuning else None
    draft.update(respell_at_tuning=False)
    if text:
        corpus = _with_links(draft, model.index, text, threads)
        target = corpus.target
        add_index(draft, corpus, model.index.extraction, threads)
        add_segments(draft, text)
        add_writing(draft, text, corpus)
        add_unknown_words(draft, text, corpus)
        dev = dev.tokenised_by(Model.at(draft.folder, draft.manifest))
        if any(role.startswith("neural") for role in draft.manifest.parts):
            log.warning("The neural models know the old spelling. Run `add-neural` and tune again.")
    if model.language_model and draft.manifest.lm_from_corpus:
        is_pooled = bool(draft.manifest.corpora) and not stored_shares(model.part("lm"))
        if text or is_pooled:
            add_language_model(draft, target, subcorpora, model.language_model.order, dev.first_references())
    return dev


def _respelled(model: Model, subcorpora: Subcorpora, dev: DevSet, threads: int | None) -> RawCorpus | None:
    """The model's pairs, row for row; None if no line changes."""
    rows, segments = np.arange(len(model.index)), model.segments
    assert segments
    sources, targets = map(list, zip(*(segments[row] for row in rows.tolist()), strict=True))
    lines = in_spelling_of([texts[0] for _, texts in dev.written], sources, targets, subcorpora, model.tgt_lang)
    if lines == targets:
        return None
    with step("Tokenising"):
        rules = replace(model.reading_rules, target=learn_word_rules(lines, model.tgt_lang))
        scanned = rules.scanners.scan_all(sources, lines, threads)
    source, target = rules.slots.corpus_tokens(scanned)
    return RawCorpus(source, target, None, rows, (), (), rules, (sources, lines), scanned)


def _with_links(draft: Draft, index: CorpusIndex, text: RawCorpus, threads: int | None) -> AlignedCorpus:
    """Those of the `index`, except in the pairs whose target now has more or fewer words."""
    source, target, links = text.source, text.target, index.alignment
    if recut := np.flatnonzero(np.diff(target.starts) != np.diff(index.target.starts)).tolist():
        fresh = realigned(draft, source, target, recut, 1, threads)
        links = links.with_rows({row: map(tuple, fresh[number].tolist()) for number, row in enumerate(recut)})
        links = with_known_links(links, text)
    return AlignedCorpus(source, target, links)
