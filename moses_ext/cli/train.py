"""`moses-ext train`, `add` and `add-neural`."""

from pathlib import Path
from typing import Annotated

import typer

import moses_ext
from moses_ext.cli.options import ModelFolder, Preset, Seed, Threads, given

Source = Annotated[Path | None, typer.Option(help="Source text, a sentence per line.")]
Target = Annotated[Path | None, typer.Option(help="Its translation, line for line.")]
Corpus = Annotated[Path | None, typer.Option(help="A TSV, TMX or PO file, in place of --src and --tgt.")]
AlignmentFile = Annotated[Path | None, typer.Option(help="Your own word alignment: source-target links.")]
SourceLanguage = Annotated[str, typer.Option(help="The source language's code, such as en.")]
TargetLanguage = Annotated[str, typer.Option(help="The target language's code.")]
NewModel = Annotated[Path, typer.Option(metavar="MODEL", help="The model's folder.")]
Tokenized = Annotated[bool, typer.Option("--tokenized", help="Use the text as it is, in and out.")]
Context = Annotated[
    list[str] | None, typer.Option(help="lsi, dae, tfidf, st:NAME or none. Repeats.", show_default="lsi")
]
ContextFeature = Annotated[
    list[str] | None, typer.Option(help="cosine (the paper's) or weighted. Repeats.", show_default="both")
]
Neural = Annotated[bool | None, typer.Option(help="Train a neural model that rescores translations.")]
Directions = Annotated[
    list[str] | None,
    typer.Option(help="forward, r2l or inverse: a neural model each. Repeats.", show_default="forward"),
]
Minutes = Annotated[float | None, typer.Option(help="A time budget for the neural models together.")]
Epochs = Annotated[int | None, typer.Option(min=1, help="The most epochs for each neural model.")]
Device = Annotated[str, typer.Option(help="For the autoencoder and neural models: auto, cpu or cuda[:N].")]


def neural_directions(preset: str | None, neural: bool | None, directions: list[str] | None) -> list[str] | None:
    """None leaves the choice to the preset."""
    if neural is False:
        return []
    if neural and not directions:
        return list(moses_ext.TrainingSettings.from_preset(preset).neural) or ["forward"]
    return directions


def train(
    src_lang: SourceLanguage,
    tgt_lang: TargetLanguage,
    out: NewModel,
    src: Source = None,
    tgt: Target = None,
    corpus: Corpus = None,
    alignment: AlignmentFile = None,
    tokenized: Tokenized = False,
    preset: Preset = None,
    context: Context = None,
    context_feature: ContextFeature = None,
    hierarchical: Annotated[bool | None, typer.Option(help="Rules with gaps in place of phrases.")] = None,
    empty_targets: Annotated[bool | None, typer.Option(help="Add rules that translate a word into nothing.")] = None,
    rule_limit: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="Pairs kept per frequent source side in a hierarchical or large model; 0 keeps all.",
            show_default="100",
        ),
    ] = None,
    aligner: Annotated[str, typer.Option(help="eflomal, or the quicker and rougher fast_align.")] = "eflomal",
    lm: Annotated[Path | None, typer.Option(help="Your own language model: ARPA, or a KenLM binary.")] = None,
    lm_order: Annotated[int, typer.Option(help="The order of the language models estimated.")] = 5,
    mono: Annotated[Path | None, typer.Option(help="Further target text, for a second language model.")] = None,
    dev: Annotated[Path | None, typer.Option(help="Target text on which the two are weighed.")] = None,
    internal_test: Annotated[
        int | None, typer.Option(min=0, help="Take N pairs out of training, into MODEL/internal-test.src and .ref.")
    ] = None,
    neural: Neural = None,
    neural_direction: Directions = None,
    neural_minutes: Minutes = None,
    neural_epochs: Epochs = None,
    device: Device = "auto",
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Build a model from a parallel corpus."""
    changes = given(
        context=context,
        context_features=context_feature,
        hierarchical=hierarchical,
        empty_targets=False if hierarchical is False and empty_targets is None else empty_targets,
        rule_limit=rule_limit,
        tokenized=tokenized,
        aligner=aligner,
        lm_order=lm_order,
        internal_test=internal_test,
        neural=neural_directions(preset, neural, neural_direction),
        neural_minutes=neural_minutes,
        neural_epochs=neural_epochs,
        device=device,
        seed=seed,
    )
    moses_ext.train(
        out,
        src_lang=src_lang,
        tgt_lang=tgt_lang,
        src=src,
        tgt=tgt,
        corpus=corpus,
        alignment=alignment,
        lm=lm,
        mono=mono,
        dev=dev,
        settings=moses_ext.TrainingSettings.from_preset(preset, **changes),
        threads=threads,
    )


def add(
    model: ModelFolder,
    src: Source = None,
    tgt: Target = None,
    corpus: Corpus = None,
    alignment: AlignmentFile = None,
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Add sentence pairs to a model, without retraining its encoders or retuning."""
    moses_ext.add(model, src=src, tgt=tgt, corpus=corpus, alignment=alignment, seed=seed, threads=threads)


def add_neural(
    model: ModelFolder,
    neural_direction: Directions = None,
    neural_minutes: Minutes = None,
    neural_epochs: Epochs = None,
    device: Device = "auto",
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Train neural models on an existing model's corpus. Tune afterwards to put them to use."""
    changes = given(neural=neural_direction, neural_minutes=neural_minutes, neural_epochs=neural_epochs)
    moses_ext.add_neural(model, moses_ext.TrainingSettings(device=device, seed=seed, **changes), threads=threads)
