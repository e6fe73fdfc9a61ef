"""`moses-ext train`, `add` and `add-neural`."""

from pathlib import Path
from typing import Annotated

import typer

import moses_ext
from moses_ext.cli.options import ModelFolder, Preset, Seed, Threads, given

Source = Annotated[list[Path] | None, typer.Option(help="Source text, a sentence per line. Repeats.")]
Target = Annotated[list[Path] | None, typer.Option(help="Its translation, line for line: one for each --src.")]
Corpus = Annotated[
    list[Path] | None, typer.Option(help="A TSV, CSV, TMX, XLIFF, PO or MO file, or a folder of them. Repeats.")
]
Variant = Annotated[
    str | None, typer.Option(help="The language with a region, such as zh-TW, to pick from a file that has several.")
]
AlignmentFile = Annotated[
    list[Path] | None,
    typer.Option(help="Your own word alignment: a line such as '0-0 1-2' for each pair. One file for each corpus."),
]
KeepNoise = Annotated[
    bool | None, typer.Option(help="Keep pairs that are untranslated, in the wrong script or misaligned.")
]
SourceLanguage = Annotated[str, typer.Option(help="The source language's code, such as en.")]
TargetLanguage = Annotated[str, typer.Option(help="The target language's code.")]
NewModel = Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write; a model in it is replaced.")]
Tokenized = Annotated[
    bool, typer.Option("--tokenized", help="The text is tokenised already: do not tokenise, lowercase or recase it.")
]
Context = Annotated[
    list[str] | None,
    typer.Option(
        help="How sentences are compared: lsi, dae (an autoencoder), tfidf, st:NAME (a sentence-transformers model) "
        "or none. Repeats.",
        show_default="lsi",
    ),
]
ContextFeature = Annotated[
    list[str] | None,
    typer.Option(
        help="A phrase pair's context score: cosine (the largest) or weighted (p(e|f) by similarity). Repeats.",
        show_default="both",
    ),
]
Neural = Annotated[bool | None, typer.Option(help="Train a neural model, which scores translations and finds its own.")]
Directions = Annotated[
    list[str] | None,
    typer.Option(help="forward, r2l or inverse: a neural model each. Repeats.", show_default="forward"),
]
Minutes = Annotated[float | None, typer.Option(help="Wall time for the neural models together. It sets their size.")]
Epochs = Annotated[int | None, typer.Option(min=1, help="The most epochs for each neural model.")]
Members = Annotated[
    int | None, typer.Option(min=1, help="Networks of each direction, as an ensemble.", show_default="1")
]
Pretrained = Annotated[
    str | None,
    typer.Option(help="A translation model's hub name or folder. Its output joins the lists: an unconstrained system."),
]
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
    name: Annotated[
        list[str] | None, typer.Option(help="A name for each corpus, in their order.", show_default="its file's name")
    ] = None,
    keep_noise: KeepNoise = None,
    provenance: Annotated[
        bool | None,
        typer.Option(
            help="Let `tune` set the trust in each corpus. With --dev, a single one is sorted into groups for that.",
            show_default="on",
        ),
    ] = None,
    respell: Annotated[
        bool | None,
        typer.Option(help="Rewrite the corpus's target in the spelling of --dev, or else of `tune`'s references."),
    ] = None,
    tokenized: Tokenized = False,
    preset: Preset = None,
    context: Context = None,
    context_feature: ContextFeature = None,
    hierarchical: Annotated[bool | None, typer.Option(help="Rules with gaps in place of phrases.")] = None,
    empty_targets: Annotated[bool | None, typer.Option(help="With --hierarchical: rules that delete a word.")] = None,
    rule_limit: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="The commonest rules kept for a frequent source side. Above 100,000 sentence pairs, frequent phrases "
            "too keep only this many translations, and the model is made compact. 0 keeps everything exact.",
            show_default="100",
        ),
    ] = None,
    aligner: Annotated[str, typer.Option(help="The word aligner: eflomal, or the rougher fast_align.")] = "eflomal",
    align_stems: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Align words by their first N letters; 0 by all.", show_default="0"),
    ] = None,
    subwords: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="Let `tune` try a second system, on N pieces of words.", show_default="0"
        ),
    ] = None,
    lm: Annotated[Path | None, typer.Option(help="Your own language model: ARPA, or a KenLM binary.")] = None,
    lm_order: Annotated[int, typer.Option(help="The order of the language models estimated.")] = 5,
    mono: Annotated[
        list[Path] | None, typer.Option(help="Further target text, for a second language model. Needs --dev. Repeats.")
    ] = None,
    back_translate: Annotated[
        bool | None, typer.Option(help="Translate --mono into the source language, as a further corpus.")
    ] = None,
    dev: Annotated[
        Path | None, typer.Option(help="Target text of the kind to be translated. The language model is mixed for it.")
    ] = None,
    hold_out: Annotated[
        int | None, typer.Option(min=0, help="Take N pairs out of training, to serve as --dev and for `tune`.")
    ] = None,
    internal_test: Annotated[
        int | None, typer.Option(min=0, help="Take N pairs out of training, into MODEL/internal-test.src and .ref.")
    ] = None,
    neural: Neural = None,
    neural_direction: Directions = None,
    neural_minutes: Minutes = None,
    neural_epochs: Epochs = None,
    neural_members: Members = None,
    pretrained: Pretrained = None,
    device: Device = "auto",
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Build a model from a parallel corpus: --src and --tgt, or --corpus. Run `tune` next."""
    changes = given(
        context=context,
        context_features=context_feature,
        hierarchical=hierarchical,
        empty_targets=False if hierarchical is False and empty_targets is None else empty_targets,
        rule_limit=rule_limit,
        tokenized=tokenized,
        aligner=aligner,
        align_stems=align_stems,
        subwords=subwords,
        lm_order=lm_order,
        internal_test=internal_test,
        hold_out=hold_out,
        keep_noise=keep_noise,
        provenance=provenance,
        respell=respell,
        back_translate=back_translate,
        neural=neural_directions(preset, neural, neural_direction),
        neural_minutes=neural_minutes,
        neural_epochs=neural_epochs,
        neural_members=neural_members,
        pretrained=pretrained,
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
        names=name or (),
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
    src_lang: Variant = None,
    tgt_lang: Variant = None,
    name: Annotated[
        str | None, typer.Option(help="Which of the model's corpora they join.", show_default="the most trusted")
    ] = None,
    keep_noise: KeepNoise = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="Rebuild the large index and the language model now, with all additions.")
    ] = False,
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Add sentence pairs or corrections to a model. They count at once, and outrank earlier translations."""
    moses_ext.add(
        model,
        src=src,
        tgt=tgt,
        corpus=corpus,
        alignment=alignment,
        src_lang=src_lang,
        tgt_lang=tgt_lang,
        name=name,
        keep_noise=bool(keep_noise),
        merge=merge,
        seed=seed,
        threads=threads,
    )


def add_neural(
    model: ModelFolder,
    neural_direction: Directions = None,
    neural_minutes: Minutes = None,
    neural_epochs: Epochs = None,
    neural_members: Members = None,
    pretrained: Pretrained = None,
    device: Device = "auto",
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Train neural models on an existing model's corpus. Tune afterwards to put them to use."""
    changes = given(
        neural=neural_direction,
        neural_minutes=neural_minutes,
        neural_epochs=neural_epochs,
        neural_members=neural_members,
    )
    settings = moses_ext.TrainingSettings.from_preset(None, pretrained=pretrained, device=device, seed=seed, **changes)
    moses_ext.add_neural(model, settings, threads=threads)
