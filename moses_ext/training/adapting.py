"""What `train` had no development text for, and the first `tune` does with its references."""

from dataclasses import replace

import numpy as np

from moses_ext.model.draft import Draft
from moses_ext.model.opening import Model
from moses_ext.text.escaping import unescape
from moses_ext.text.learned.lines import Line
from moses_ext.text.numbered import NumberedText
from moses_ext.training.language_models import add_language_model, stored_shares
from moses_ext.training.parts import AlignedCorpus, Sentences, add_index
from moses_ext.training.preparation import RawCorpus
from moses_ext.training.respelling import in_spelling_of
from moses_ext.training.subcorpora import Subcorpora, subcorpora_of
from moses_ext.training.unknown_words import add_unknown_words
from moses_ext.training.writing import add_writing
from moses_ext.util.progress import log, step


def adapt_to_references(draft: Draft, references: Sentences, threads: int | None = None) -> None:
    """Respell the corpus if that was asked for, and mix the corpora's language models if they are still pooled."""
    if not (draft.manifest.respell_at_tuning or draft.manifest.corpora):
        return
    model = Model.at(draft.folder, draft.manifest)
    corpus = AlignedCorpus(model.index.source, model.index.target, model.index.alignment)
    subcorpora = subcorpora_of(draft, len(model.index))
    text = _respelled(model, subcorpora, references, threads) if draft.manifest.respell_at_tuning else None
    draft.update(respell_at_tuning=False)
    if text:
        corpus = replace(corpus, target=NumberedText.of(text.target))
        add_index(draft, corpus, model.index.extraction, threads)
        add_writing(draft, text, corpus)
        add_unknown_words(draft, text, corpus)
        if any(role.startswith("neural") for role in draft.manifest.parts):
            log.warning("The neural models know the old spelling. Run `add-neural` and tune again.")
    if model.language_model and draft.manifest.lm_from_corpus:
        is_pooled = bool(draft.manifest.corpora) and not stored_shares(model.part("lm"))
        if text or is_pooled:
            add_language_model(draft, corpus.target, subcorpora, model.language_model.order, references)


def _respelled(model: Model, subcorpora: Subcorpora, references: Sentences, threads: int | None) -> RawCorpus | None:
    """The model's pairs with the same source tokens and links; None if no line changes."""
    index, segments, scanners = model.index, model.segments, model.reading_rules.scanners
    assert segments
    sources, targets = map(list, zip(*(segments[row] for row in range(len(index))), strict=True))
    dev = [unescape(" ".join(tokens)) for tokens in references]
    lines = in_spelling_of(dev, sources, targets, subcorpora, model.tgt_lang)
    if lines == targets:
        return None
    with step("Tokenising"):
        scanned = scanners.scan_all(sources, lines, threads)
    tokens = list(index.target)
    for row, pair in enumerate(scanned):
        if len(pair.target.tokens) == len(tokens[row]):
            tokens[row] = _with_words_of(pair.target, tokens[row])
        else:  # its links would no longer fit
            lines[row], scanned[row] = targets[row], scanners.scan((sources[row], targets[row]))
    rows = np.arange(len(index))
    return RawCorpus(
        list(index.source), tokens, index.alignment, rows, (), (), model.reading_rules, (sources, lines), scanned, ()
    )


def _with_words_of(line: Line, tokens: list[str]) -> list[str]:
    """Numbers and literals keep their class tokens."""
    return [token if position in line.kinds else line.tokens[position] for position, token in enumerate(tokens)]
