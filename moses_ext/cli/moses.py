"""`moses-ext attach`, `tables`, `export` and `doctor`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import moses_ext
from moses_ext.cli import train
from moses_ext.cli.decoding import GuessUnknown, Image, MosesFlags, MosesFolder, split_flags
from moses_ext.cli.options import ModelFolder, Preset, Scheduler, Seed, Threads, given
from moses_ext.cli.streams import print_lines

Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]


def attach(
    moses_ini: Annotated[Path, typer.Option(help="Your trained system. Its files stay where they are.")],
    src: Annotated[Path, typer.Option(help="The tokenised source text that it was trained on.")],
    tgt: Annotated[Path, typer.Option(help="The target text, likewise.")],
    alignment: Annotated[Path, typer.Option(help="Their word alignment, such as aligned.grow-diag-final-and.")],
    src_lang: train.SourceLanguage,
    tgt_lang: train.TargetLanguage,
    out: train.NewModel,
    tokenized: train.Tokenized = False,
    truecase_model: Annotated[Path | None, typer.Option(help="The system's truecasing model for the source.")] = None,
    preset: Preset = None,
    context: train.Context = None,
    context_feature: train.ContextFeature = None,
    neural: train.Neural = None,
    neural_direction: train.Directions = None,
    neural_minutes: train.Minutes = None,
    neural_epochs: train.Epochs = None,
    neural_members: train.Members = None,
    pretrained: train.Pretrained = None,
    device: train.Device = "auto",
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Make a model from your trained Moses system: its tables stay, and context scores are added."""
    changes = given(
        context=context,
        context_features=context_feature,
        tokenized=tokenized,
        neural=train.neural_directions(preset, neural, neural_direction),
        neural_minutes=neural_minutes,
        neural_epochs=neural_epochs,
        neural_members=neural_members,
        pretrained=pretrained,
        device=device,
        seed=seed,
    )
    moses_ext.attach(
        out,
        moses_ini=moses_ini,
        src_lang=src_lang,
        tgt_lang=tgt_lang,
        src=src,
        tgt=tgt,
        alignment=alignment,
        truecase_model=truecase_model,
        settings=moses_ext.TrainingSettings.from_preset(preset, **changes),
        threads=threads,
    )


def tables(
    model: ModelFolder,
    input: Annotated[Path, typer.Option(help="Text or a WMT test set.")],
    out: Folder,
    guess_unknown: GuessUnknown = True,
    moses_flags: MosesFlags = "",
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Write a table per sentence, and a moses.ini that a stock Moses runs."""
    flags = split_flags(moses_flags)
    moses_ext.write_tables(
        model, input, out, flags=flags, guess_unknown=guess_unknown, threads=threads, scheduler=scheduler
    )


def export(model: ModelFolder, out: Folder, threads: Threads = None) -> None:
    """Write a model as a static Moses system, without context and network."""
    moses_ext.export(model, out, threads=threads)


def doctor(moses: MosesFolder = None, image: Image = "moses-ext") -> None:
    """Show which Moses and Docker are found, and whether they can do what is needed."""
    from moses_ext.decoders.moses.doctor import examine

    faults = 0
    for finding in examine(moses, image, bool(moses or os.environ.get("MOSES_BIN", "").strip())):
        print_lines([finding.text])
        faults += finding.fault
    raise typer.Exit(bool(faults))


COMMANDS: tuple[Callable[..., None], ...] = (attach, tables, export, doctor)
