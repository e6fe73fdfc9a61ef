"""`moses-ext translate` and `moses-ext submit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import moses_ext
from moses_ext.cli.decoding import with_decoder_options
from moses_ext.cli.options import Mbr, ModelFolder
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
    from moses_ext.text.reading import stream_lines

    translator = moses_ext.Translator(model, options, nbest=nbest, mbr=mbr, rerank=rerank)
    if input:
        from moses_ext.text.testsets import read_sources

        opened = moses_ext.Model(model)
        lines = read_sources(input, opened.src_lang, opened.tgt_lang)
        print_lines(track(translator.translate(lines, str(input)), "Translating", len(lines)))
        return
    source = standard_input()
    translations = translator.translate(stream_lines(source, "standard input"), "standard input")
    print_lines(translations if source.isatty() else track(translations, "Translating"))


@with_decoder_options
def submit(
    options: "DecoderOptions",
    model: ModelFolder,
    testset: Annotated[Path, typer.Option(help="The test set as WMT publishes it: SGML, XML or JSONL.")],
    team: Annotated[str, typer.Option(help="The system's name in the submission.")],
    out: Annotated[Path, typer.Option(help="The submission; its description is written beside it.")],
) -> None:
    """Translate a WMT test set into a valid submission."""
    moses_ext.submit(model, testset, out, team=team, options=options)
