"""`moses-ext tune`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import moses_ext
from moses_ext.cli.decoding import with_decoder_options
from moses_ext.cli.options import Mbr, Preset, Seed, TargetVariety, given
from moses_ext.cli.scorer_options import (
    L1,
    Criterion,
    EarlierWeight,
    Groups,
    Ignored,
    MaxLengthRatio,
    MetricName,
    Optimiser,
    Reliability,
    ScorerKind,
    feature_choices,
)
from moses_ext.cli.streams import print_lines
from moses_ext.errors import InputError

if TYPE_CHECKING:
    from moses_ext import DecoderOptions


@with_decoder_options
def tune(
    options: "DecoderOptions",
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model's folder, or a plain moses.ini.")],
    src: Annotated[
        Path | None,
        typer.Option(
            help="The development set's source: text or a WMT file.", show_default="the pairs of train --hold-out"
        ),
    ] = None,
    ref: Annotated[list[Path] | None, typer.Option(help="Its reference; repeat it for several.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="For a moses.ini: the folder for the tuned one.", show_default="tuned")
    ] = None,
    held_out_src: Annotated[Path | None, typer.Option(help="A second set, which only chooses settings.")] = None,
    held_out_ref: Annotated[list[Path] | None, typer.Option(help="The second set's reference. Repeats.")] = None,
    tgt_lang: TargetVariety = None,
    preset: Preset = None,
    metric: MetricName = None,
    max_length_ratio: MaxLengthRatio = None,
    scorer: ScorerKind = None,
    criterion: Criterion = None,
    in_search: Annotated[bool | None, typer.Option(help="Let the network rank hypotheses inside the search.")] = None,
    iterations: Annotated[int | None, typer.Option(min=1, help="The most iterations.", show_default="15")] = None,
    nbest: Annotated[int | None, typer.Option(min=1, help="Entries per list.", show_default="100")] = None,
    corpus_lists: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="First train the network on N training sentences, decoded in folds."),
    ] = None,
    mbr: Mbr = None,
    optimiser: Optimiser = None,
    l1: L1 = None,
    earlier_weight: EarlierWeight = None,
    reliability: Reliability = None,
    group: Groups = None,
    ignore: Ignored = None,
    seed: Seed = 1,
) -> None:
    """Find search weights and a scorer: decode, train, repeat."""
    from moses_ext.model.manifest import Manifest
    from moses_ext.training.presets import PRESETS, preset_name

    plain = model.is_file() or (model.suffix.lower() == ".ini" and not model.is_dir())
    if out and not plain:
        raise InputError(f"--out goes with a moses.ini. The model {model} is tuned in place.")
    if tgt_lang and plain:
        raise InputError("--tgt-lang goes with a model. A moses.ini is tuned on tokenised text.")
    if plain and not src:
        raise InputError("Tuning a moses.ini needs a dev set. Name it with --src and --ref.")
    if not (preset or plain):
        preset = Manifest.read(model).preset
    name = preset_name(preset)
    changes = given(
        metric=metric,
        max_length_ratio=max_length_ratio,
        scorer=scorer,
        criterion=criterion,
        in_search=in_search,
        iterations=iterations,
        nbest=nbest,
        corpus_lists=corpus_lists,
        mbr=mbr,
        optimiser=optimiser,
        l1=l1,
        earlier_weight=earlier_weight,
        reliability=reliability,
        seed=seed,
        **feature_choices(group, ignore),
    )
    run = partial(moses_ext.tune_ini, out=out or Path("tuned")) if plain else partial(moses_ext.tune, tgt_lang=tgt_lang)
    result = run(
        model,
        src,
        ref or (),
        PRESETS[name].tuning_settings(**changes),
        options,
        preset=name,
        held_out_src=held_out_src,
        held_out_refs=held_out_ref or (),
    )
    print_lines([f"Development {result.scorer.metric.label} {result.dev_bleu:.2f}"])
