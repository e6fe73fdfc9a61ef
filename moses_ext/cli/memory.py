"""`moses-ext fill` and `moses-ext serve`, for the owner of a translation memory."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import moses_ext
from moses_ext.cli.decoding import with_decoder_options
from moses_ext.cli.options import GlossaryFile, ModelFolder

if TYPE_CHECKING:
    from moses_ext import DecoderOptions


@with_decoder_options
def fill(
    options: "DecoderOptions",
    model: ModelFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A gettext catalogue or template, or an XLIFF file.")],
    out: Annotated[Path, typer.Option(help="The filled file. It may be FILE itself.")],
    glossary: GlossaryFile = None,
) -> None:
    """Pre-translate what a PO or XLIFF file lacks, and mark that for review."""
    moses_ext.fill(model, file, out, options, glossary=glossary)


@with_decoder_options
def serve(
    options: "DecoderOptions",
    model: ModelFolder,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 for all.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 5000,
    api_key: Annotated[
        str | None, typer.Option(envvar="MOSES_EXT_API_KEY", help="Takes corrections from requests that have this key.")
    ] = None,
    glossary: GlossaryFile = None,
) -> None:
    """Translate over HTTP: LibreTranslate's API, and mosesserver's XML-RPC at /RPC2."""
    from moses_ext.serving.server import serve

    serve(model, options, host, port, glossary, api_key)


COMMANDS: tuple[Callable[..., None], ...] = (fill, serve)
