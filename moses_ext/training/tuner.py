"""`tune`: runs the decode-and-train loop on a model, and stores the weights and the scorer that it finds."""

import json
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import tuning
from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.ini.initial import feature_groups
from moses_ext.ini.parsing import parse_flags
from moses_ext.model.editing import editing
from moses_ext.model.manifest import Tuned
from moses_ext.model.opening import SCORER_FILE, Model, StrPath
from moses_ext.native._core import MAX_INPUT_LENGTH
from moses_ext.text.limits import check_token_lengths
from moses_ext.text.testsets import read_references, read_sources
from moses_ext.training.presets import PRESETS, preset_name
from moses_ext.translation.engine import Engine, decode_block, extend_block
from moses_ext.translation.features import NbestFeature
from moses_ext.translation.translator import is_training_sentence, warn_of_training_sentences
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import log, track
from tuning import NbestList, Search, TuningResult, TuningSettings

DevSet = list[tuple[tuple[str, ...], list[str]]]


def tune(
    model: StrPath,
    src: StrPath,
    refs: StrPath | Sequence[StrPath],
    settings: TuningSettings | None = None,
    options: DecoderOptions | None = None,
    *,
    preset: str | None = None,
    held_out_src: StrPath | None = None,
    held_out_refs: StrPath | Sequence[StrPath] = (),
    features: Sequence[NbestFeature] = (),
) -> TuningResult:
    """Tune from the untuned weights. A killed run resumes at its last finished iteration.

    `preset`, by default the one that the model was trained with, supplies search settings, and `settings` if
    they are not given. Settings are chosen on the held-out set, or else on a part of `src`.
    """
    options = options or DecoderOptions()
    with editing(Path(model)) as draft:
        opened = Model(model)
        recipe = PRESETS[preset_name(preset or opened.manifest.preset)]
        dev = _read_dev_set(opened, src, refs)
        if bool(held_out_src) != bool(held_out_refs):
            raise InputError("A held-out set needs both its source and its references.")
        held_out = _read_dev_set(opened, held_out_src, held_out_refs) if held_out_src else []
        sentences, references = zip(*dev, *held_out, strict=True)

        flags = (*recipe.flags, *options.flags)
        engine = Engine(opened, replace(options, flags=flags), features, tuning=True)
        chosen = _fitted_to(engine, settings or recipe.tuning_settings())
        extra_names = [] if chosen.in_search else engine.feature_names()

        def gathered(results: Iterable[list[NbestList]], description: str) -> list[NbestList]:
            return list(track(chain.from_iterable(results), description, len(sentences)))

        def decode(search: Search) -> list[NbestList]:
            return gathered(
                engine.map(decode_block, blocks(sentences, engine.block_size), search, chosen.nbest), "Decoding"
            )

        def extend(lists: Sequence[NbestList]) -> list[NbestList]:
            pairs = blocks(zip(sentences, lists, strict=True), engine.block_size)
            return gathered(engine.map(extend_block, pairs), "Scoring the lists")

        parts = {role: name for role, name in opened.manifest.parts.items() if role != "tuning"}
        result = tuning.tune(
            decode,
            references,
            engine.system.ini.column_weights(),
            chosen,
            held_out=len(held_out),
            extra_features=extend if extra_names else None,
            folder=draft.work / "tuning",
            key=json.dumps([parts, engine.system.ini.text(), options.decoder, sentences]),
            track=track,
        )
        folder = draft.new_part("tuning")
        folder.mkdir()
        result.scorer.save(folder / SCORER_FILE)
        shutil.copyfile(draft.work / "tuning" / "log.json", folder / "log.json")
        draft.update(
            tuned=Tuned(result.weights, _kept(flags), chosen.nbest, extra_names, result.dev_bleu, asdict(chosen))
        )
    return result


def _read_dev_set(model: Model, src: StrPath, refs: StrPath | Sequence[StrPath]) -> DevSet:
    paths = [Path(ref) for ref in (refs if isinstance(refs, Sequence) and not isinstance(refs, str) else [refs])]
    if not paths:
        raise InputError("Tuning needs at least one reference.")
    lines = read_sources(Path(src), model.src_lang, model.tgt_lang)
    streams = read_references(paths, model.tgt_lang, beside=[(src, lines)])
    dev: DevSet = []
    for number, (line, *references) in enumerate(zip(lines, *streams, strict=True), 1):
        tokens = tuple(model.source_tokeniser.tokenise(line).tokens)
        check_token_lengths(tokens, src, number)
        if len(tokens) > MAX_INPUT_LENGTH:
            raise InputError(
                f"{src}, line {number}: {len(tokens)} words, and the limit is {MAX_INPUT_LENGTH}. Split it."
            )
        if tokens:
            dev.append((tokens, [" ".join(model.target_tokeniser.tokenise(text).tokens) for text in references]))
    if not dev:
        raise InputError(f"{src} has no text.")
    warn_of_training_sentences(sum(is_training_sentence(model, tokens) for tokens, _ in dev), src)
    return dev


def _fitted_to(engine: Engine, settings: TuningSettings) -> TuningSettings:
    manifest, ini = engine.model.manifest, engine.system.ini
    if settings.in_search and not engine.embedded:
        log.info("Moses searches with linear weights only, so the network reranks its lists.")
        settings = replace(settings, in_search=False)
    if settings.mbr is None and ini.switch("minimum-bayes-risk"):
        settings = replace(settings, mbr=True)
    if manifest.attached or settings.groups is not None:
        return settings
    groups = feature_groups(len(manifest.context) * len(manifest.context_features), ini.hierarchical)
    # The phrase penalty is the sum of the counts by type, which leaves the paper's 11 features.
    ignored = settings.ignored or ["PhrasePenalty0"] * ini.hierarchical
    return replace(settings, groups=groups or None, ignored=ignored)


def _kept(flags: Sequence[str]) -> list[str]:
    """The flags that shape the search stay with the model; starting weights and process settings do not."""
    passing = ("weight-overwrite", "threads", "verbose", "minimum-bayes-risk")
    return [
        word for name, values in parse_flags(flags).items() if name not in passing for word in (f"-{name}", *values)
    ]
