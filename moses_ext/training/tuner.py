"""`tune`: runs the decode-and-train loop on a model, and stores the weights and the scorer that it finds."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import tuning
from moses_ext.decoders.base import DecoderOptions
from moses_ext.ini.flags import parse_flags
from moses_ext.ini.initial import PHRASE_PENALTY, context_feature_names, feature_groups
from moses_ext.ini.xml_input import XmlInput
from moses_ext.memory.matches import best_matches
from moses_ext.model.draft import Draft
from moses_ext.model.editing import editing
from moses_ext.model.manifest import Tuned
from moses_ext.model.opening import SCORER_FILE, Model
from moses_ext.subwords.roles import PREFIX
from moses_ext.text.constraints import tokens_of
from moses_ext.training.adapting import adapt_to_references
from moses_ext.training.calibrating import confidence_weights
from moses_ext.training.dev_sets import DevFiles, DevSet
from moses_ext.training.folds import Folds
from moses_ext.training.line_splitting import FEWEST_LINES, are_better_whole, lines_of_several_sentences
from moses_ext.training.merging import merge_journal
from moses_ext.training.presets import PRESETS, preset_name
from moses_ext.training.replaced_tuning import warn_if_worse
from moses_ext.training.subword_tuning import tune_subword_system
from moses_ext.training.tuning_keys import checkpoint_key
from moses_ext.translation.engine import Engine, decode_block, extend_block, has_matches_to_weigh
from moses_ext.translation.features import NbestFeature
from moses_ext.translation.find_rules import FindRules
from moses_ext.translation.guard import fewest_words_judged
from moses_ext.translation.remote import map_blocks
from moses_ext.translation.sources import CandidateSource
from moses_ext.translation.subword_source import SUBWORD_NAMES
from moses_ext.util.checksums import fingerprint
from moses_ext.util.files import StrPath
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import log, track
from tuning import NbestList, Search, TuningResult, TuningSettings

LOG_FILE = "log.json"
_FEWEST_MATCHES = 50
# Starting weights and the settings of a process, as against the flags that shape the search.
_PASSING_FLAGS = ("weight-overwrite", "threads", "verbose", "minimum-bayes-risk")


def tune(
    model: StrPath,
    src: StrPath | None = None,
    refs: StrPath | Sequence[StrPath] = (),
    settings: TuningSettings | None = None,
    options: DecoderOptions | None = None,
    *,
    preset: str | None = None,
    held_out_src: StrPath | None = None,
    held_out_refs: StrPath | Sequence[StrPath] = (),
    features: Sequence[NbestFeature] = (),
    tgt_lang: str | None = None,
) -> TuningResult:
    """Tune from the untuned weights. A killed run resumes at its last finished iteration.

    Without `src` and `refs`, the dev set is the pairs that the model held out of its corpus.
    `preset`, by default the one that the model was trained with, supplies search settings, and `settings` if
    they are not given. Settings are chosen on the held-out set, or else on a part of `src`.
    `tgt_lang` chooses among the scripts or regions that a WMT file has for the model's target.
    """
    files = DevFiles(src, refs, held_out_src, held_out_refs, tgt_lang)
    with editing(Path(model)) as draft:
        merge_journal(draft, 1, options.threads if options else None)
        return tune_draft(draft, files, settings, options, preset, features)


def tune_draft(
    draft: Draft,
    files: DevFiles,
    settings: TuningSettings | None,
    options: DecoderOptions | None,
    preset: str | None,
    features: Sequence[NbestFeature] = (),
    sources: Sequence[CandidateSource] = (),
) -> TuningResult:
    """Tune the system that the draft describes, and add the result to it."""
    replaced = Model.at(draft.folder, draft.manifest) if draft.manifest.tuned else None
    draft.promote_waiting_parts()
    draft.drop_parts("tuning")
    draft.update(tuned=None, subword_weights={})
    model = Model.at(draft.folder, draft.manifest)
    recipe = PRESETS[preset_name(preset or model.manifest.preset)]
    options = options or DecoderOptions()
    options = replace(options, flags=(*recipe.flags, *options.flags))
    dev = files.read(model, XmlInput.of(model.system(options.flags, tuned=False).ini))
    settings = settings or recipe.tuning
    # As `translate` opens it: the flags are stored by then, and the memory counts even if no scorer weighs it.
    open_engine = partial(Engine, options=replace(options, flags=()), features=features, sources=sources)
    options = replace(options, memory=options.memory and _can_learn_to_weigh_matches(model, dev))
    folds = Folds(draft, settings, options) if settings.corpus_lists else None
    dev = adapt_to_references(draft, dev, options.threads)
    if draft.manifest.subwords and not settings.in_search:
        tune_subword_system(draft, dev, settings, options)
    model = Model.at(draft.folder, draft.manifest)

    engine = Engine(model, options, features, sources, tuning=True)
    settings = _fitted_to(engine, settings)
    added_columns = [] if settings.in_search else engine.feature_names()
    checkpoints = draft.work / "tuning"
    result = _run_loop(engine, dev, settings, bool(added_columns), folds, checkpoints)
    added_columns = [name for name in added_columns if name in result.scorer.names]
    if draft.manifest.subwords and SUBWORD_NAMES[0] not in added_columns:
        log.info("The model translates without subwords.")
        draft.drop_parts(PREFIX)
        draft.update(subword_weights={})

    def store(folder: Path) -> None:
        result.scorer.save(folder / SCORER_FILE)
        shutil.copyfile(checkpoints / LOG_FILE, folder / LOG_FILE)

    draft.add_part("tuning", store)
    flags = _lasting_flags(options.flags)
    tuned = Tuned(result.weights, flags, settings.nbest, added_columns, result.dev_bleu, asdict(settings))
    tuned = replace(tuned, **asdict(FindRules()))
    if result.scorer.inputs.relative:
        tuned = replace(tuned, fewest_words=fewest_words_judged(map(tokens_of, dev.sentences)))
    draft.update(tuned=tuned)

    tuned_engine = open_engine(Model.at(draft.folder, draft.manifest))
    if model.has("writing") and len(rows := lines_of_several_sentences(engine, dev)) >= FEWEST_LINES:
        tuned = replace(tuned, whole_lines=are_better_whole(tuned_engine, dev, rows))
    draft.update(tuned=replace(tuned, confidence=confidence_weights(tuned_engine, dev)))
    if replaced:
        warn_if_worse(Model.at(draft.folder, draft.manifest), replaced, dev, open_engine)
    return result


def _can_learn_to_weigh_matches(model: Model, dev: DevSet) -> bool:
    if not has_matches_to_weigh(model):
        return False
    matched = (sentence for sentence in dev.sentences if best_matches(model.pairs, tokens_of(sentence), 1))
    return len(list(islice(matched, _FEWEST_MATCHES))) == _FEWEST_MATCHES


def _run_loop(
    engine: Engine, dev: DevSet, settings: TuningSettings, extended: bool, folds: Folds | None, checkpoints: Path
) -> TuningResult:
    def for_all_sentences(work: Callable[..., list[NbestList]], items: Iterable[Any], label: str) -> list[NbestList]:
        lists = chain.from_iterable(map_blocks(engine, work, blocks(items, engine.block_size)))
        return list(track(lists, label, len(dev.sentences)))

    def decode(search: Search) -> list[NbestList]:
        return for_all_sentences(partial(decode_block, search=search, nbest=settings.nbest), dev.sentences, "Decoding")

    def extend(lists: Sequence[NbestList]) -> list[NbestList]:
        return for_all_sentences(extend_block, zip(dev.sentences, lists, strict=True), "Scoring the lists")

    key = checkpoint_key(engine, dev)
    # A caller's code may have changed under the same names, so what it gave is never reused.
    runs_callers_code = bool(engine.user_features or engine.user_sources)
    subword_weights = engine.model.manifest.subword_weights
    extra_key = fingerprint(engine.feature_names(), subword_weights, asdict(FindRules()))
    return tuning.tune(
        decode,
        dev.references,
        engine.system.ini.column_weights(),
        settings,
        held_out=dev.held_out,
        extra_features=extend if extended else None,
        extra_key=None if runs_callers_code else extra_key,
        dispensable=SUBWORD_NAMES if subword_weights else (),
        on_trial=context_feature_names(engine.model.columns),
        decode_corpus=folds.lists if folds else None,
        folder=checkpoints,
        key=key,
        track=track,
    )


def _fitted_to(engine: Engine, settings: TuningSettings) -> TuningSettings:
    if settings.in_search and not engine.embedded:
        log.info("Moses searches with linear weights only, so the network reranks its lists.")
        settings = replace(settings, in_search=False)
    if settings.mbr is None and engine.system.ini.switch("minimum-bayes-risk"):
        settings = replace(settings, mbr=True)
    if engine.model.manifest.attached or settings.groups is not None:
        return settings
    columns = engine.model.columns
    if columns.hierarchical and not settings.ignored:
        # The phrase penalty is the sum of the counts by type, which leaves the paper's 11 features.
        settings = replace(settings, ignored=[PHRASE_PENALTY])
    return replace(settings, groups=feature_groups(columns) or None)


def _lasting_flags(flags: Sequence[str]) -> list[str]:
    """Those that stay with the model."""
    lasting = []
    for name, values in parse_flags(flags).items():
        if name not in _PASSING_FLAGS:
            lasting += [f"-{name}", *values]
    return lasting
