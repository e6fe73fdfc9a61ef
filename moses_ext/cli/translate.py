"""`moses-ext translate` and `moses-ext submit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import moses_ext
from moses_ext.cli.decoding import with_decoder_options
from moses_ext.cli.options import Mbr, ModelFolder, TargetVariety
from moses_ext.cli.streams import print_lines, standard_input
from moses_ext.util.progress import track

if TYPE_CHECKING:
    from moses_ext import DecoderOptions


@with_decoder_options
def translate(
    options: "DecoderOptions",
    model: ModelFolder,
    input: Annotated[
        Path | None, typer.Option(help="Text or a WMT test set to translate.", show_default="standard input")
    ] = None,
    nbest: Annotated[
        int | None, typer.Option(min=1, help="The size of the n-best list to choose from.", show_default="as tuned")
    ] = None,
    mbr: Mbr = None,
    rerank: Annotated[bool, typer.Option(help="Choose with the tuned scorer, or by the search weights alone.")] = True,
) -> None:
    """Translate standard input to standard output, line for line."""
    from moses_ext.text.bilingual import plain_lines
    from moses_ext.text.reading import stream_lines
    from moses_ext.translation.choice import make_choice
    from moses_ext.translation.engine import Engine
    from moses_ext.translation.translator import translate_lines
    from moses_ext.util.parallel import as_they_come

    engine = Engine(moses_ext.Model(model), options)
    choice = make_choice(engine, nbest, mbr, rerank)
    if input:
        from moses_ext.text.testsets import read_sources

        lines = read_sources(input, *engine.model.manifest.languages)
        results = track(translate_lines(engine, choice, lines, str(input)), "Translating", len(lines))
    else:
        source, name = standard_input(), "standard input"
        results = translate_lines(engine, choice, as_they_come(plain_lines(stream_lines(source, name), name)), name)
        if not source.isatty():
            results = track(results, "Translating")
    print_lines(result.text for result in results)


@with_decoder_options
def submit(
    options: "DecoderOptions",
    model: ModelFolder,
    testset: Annotated[Path, typer.Option(help="The test set as WMT publishes it: SGML, XML or JSONL.")],
    team: Annotated[str, typer.Option(help="The system's name in the submission.")],
    out: Annotated[Path, typer.Option(help="The submission; its description is written beside it.")],
    tgt_lang: TargetVariety = None,
) -> None:
    """Translate a WMT test set into a valid submission."""
    moses_ext.submit(model, testset, out, team=team, options=options, tgt_lang=tgt_lang)
