"""`add`: a few pairs go into the journal and count at once. Many, or a full journal, are merged into the model."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from moses_ext.alignment.by_lexicon import linked_by_lexicon
from moses_ext.alignment.links import Alignment
from moses_ext.errors import InputError
from moses_ext.ini.initial import TABLE
from moses_ext.memory.journal import Addition, append_to_journal
from moses_ext.memory.origins import Standing
from moses_ext.model.editing import ModelBusy, editing
from moses_ext.model.manifest import Manifest
from moses_ext.model.opening import Model
from moses_ext.text.languages import variant_of
from moses_ext.text.learned.corpus import Pair, ScannedPairs
from moses_ext.text.learned.spelling_counting import spellings_in
from moses_ext.training.corpus_files import CorpusFiles, Paths
from moses_ext.training.known_links import with_known_links
from moses_ext.training.language_models import stored_shares
from moses_ext.training.merging import merge_files, merge_journal, prepare_as
from moses_ext.training.preparation import Lines, PreparedCorpus, RawCorpus
from moses_ext.training.selection import Selection
from moses_ext.training.subcorpora import BACK_TRANSLATED, WHOLE
from moses_ext.util.files import StrPath
from moses_ext.util.progress import log

MOST_UNMERGED = 2000
"""The small index is rebuilt whenever it grows, which takes some hundredths of a second at this size."""
# A merge takes as long as the corpus is large, so waiting for a share of it keeps the mean time of a pair level.
_UNMERGED_SHARE = 0.02
_MERGED_AT_ONCE_BELOW = 1000  # pairs, where a merge takes about a second


def add(
    model: StrPath,
    *,
    src: Paths = None,
    tgt: Paths = None,
    corpus: Paths = None,
    alignment: Paths = None,
    src_lang: str | None = None,
    tgt_lang: str | None = None,
    name: str | None = None,
    keep_noise: bool = False,
    merge: bool = False,
    seed: int = 1,
    threads: int | None = None,
) -> Model:
    """Add sentence pairs, which outrank any earlier translation of their sources.

    The encoders, the neural models and the tuning stay as they are. In a model of several corpora the pairs join the
    one called `name`, by default the most trusted. With `merge`, they and all earlier additions go into the large
    index and the language model now; then no pairs need be given.
    """
    opened = open_for_adding(Path(model))
    if merge and not (src or tgt or corpus):
        with editing(opened.folder) as draft:
            merge_journal(draft, seed, threads)
        return Model(model)
    remembered = opened.manifest.languages
    languages = variant_of(remembered[0], src_lang), variant_of(remembered[1], tgt_lang)
    joined = corpus_to_join(opened, name)
    files = CorpusFiles.of(src, tgt, corpus, alignment)
    lines, selection = files.read(*languages), Selection(keep_noise=keep_noise)
    size = len(opened.index)
    limit = min(MOST_UNMERGED, _UNMERGED_SHARE * size) if size >= _MERGED_AT_ONCE_BELOW else 0
    if merge or len(lines[0]) > limit:
        with editing(opened.folder) as draft:
            merge_journal(draft, seed, threads)
            merge_files(draft, files, lines, joined, selection, seed, threads)
        return Model(model)

    additions = note_pairs(opened, files, lines, joined, selection)
    log.info("Added %s pairs to %s.", f"{len(additions):,}", opened.folder)
    if len(opened.unmerged) + len(additions) > limit:
        with suppress(ModelBusy), editing(opened.folder) as draft:
            merge_journal(draft, seed, threads)
    return Model(model)


def open_for_adding(folder: Path) -> Model:
    """A model of an earlier format is first stored in the current one, which has a journal."""
    manifest = Manifest.read(folder)
    if manifest.attached:
        raise InputError(
            f"{folder} translates with your Moses system's own tables, which `add` does not change. "
            "Retrain that system, or make a model with `train`."
        )
    if not manifest.journal:
        with editing(folder):
            pass
    return Model(folder)


def note_pairs(model: Model, files: CorpusFiles, lines: Lines, corpus: str, selection: Selection) -> list[Addition]:
    """Append the `lines` that `files` gave to the journal, with the tokens and links of those fit to train on."""
    text = prepare_as(model, files, lines, selection, threads=1)
    learned = _learned_from(model, text) if text else {}
    origins = files.origins(Standing.CORRECTION)
    additions = [
        Addition(written, wordings, origins[row], corpus, **learned.get(row, {}))
        for row, (written, wordings) in enumerate(zip(zip(*lines, strict=True), files.wordings(), strict=True))
        if wordings
    ]
    append_to_journal(model.journal, additions)
    return additions


def _learned_from(model: Model, text: PreparedCorpus) -> dict[int, dict[str, Any]]:
    """The fields of each pair's `Addition`, by its row among the lines that were read."""
    pairs = list(zip(text.source, text.target, strict=True))
    links = text.alignment or Alignment.of(linked_by_lexicon(model.index.link_strengths(*pair)) for pair in pairs)
    if isinstance(text, RawCorpus):
        links = with_known_links(links, text)
    return {
        row: {
            "source": source,
            "target": target,
            "links": links[number].tolist(),
            "has_users_links": text.alignment is not None,
            "spellings": _spellings_of(text, number),
        }
        for number, (row, (source, target)) in enumerate(zip(text.rows.tolist(), pairs, strict=True))
    }


def _spellings_of(text: PreparedCorpus, number: int) -> dict[str, dict[str, int]]:
    if not isinstance(text, RawCorpus):
        return {}
    source, target = text.scanned.source[number], text.scanned.target[number]
    return spellings_in(ScannedPairs.of([Pair(source, target, None)]))


def corpus_to_join(model: Model, name: str | None) -> str:
    """The most trusted is the one with the largest share of the language model, else with the largest weight."""
    names = [name for name in model.manifest.corpora if name != BACK_TRANSLATED]
    if name is not None:
        if name not in names:
            known = f"Choose from {', '.join(names)}" if names else "Leave out --name"
            raise InputError(f"{model.folder} has no corpus named {name!r}. {known}.")
        return name
    trust = stored_shares(model.part("lm")) if model.has("lm") else {}
    if not trust and model.manifest.tuned:
        weights = [model.manifest.tuned.weights[column] for column in model.columns.provenance_names(TABLE)]
        trust = dict(zip(model.manifest.corpora, weights, strict=True))
    return max(names, key=lambda name: trust.get(name, 0.0), default=WHOLE)
