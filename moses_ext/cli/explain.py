"""`moses-ext explain` and `moses-ext similar`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import moses_ext
from moses_ext.cli.decoding import with_decoder_options
from moses_ext.cli.options import ModelFolder, Threads
from moses_ext.cli.streams import print_lines, standard_input, typed_text
from moses_ext.errors import InputError
from moses_ext.util.files import check_output, write_text
from moses_ext.util.progress import log

if TYPE_CHECKING:
    from moses_ext import DecoderOptions


@with_decoder_options
def explain(
    options: "DecoderOptions",
    model: ModelFolder,
    sentence: Annotated[str, typer.Argument(metavar="SENTENCE", help="One sentence, in quotes.")],
    html: Annotated[Path | None, typer.Option(help="Write an HTML page here, and print nothing.")] = None,
    reference: Annotated[str | None, typer.Option(help="A translation to show beside the model's.")] = None,
    top: Annotated[int, typer.Option(min=1, max=100, help="How many targets, pairs and translations to list.")] = 5,
    examples: Annotated[int, typer.Option(min=0, max=100, help="Training pairs shown for each target.")] = 2,
) -> None:
    """Show which phrase pairs won, their scores, and the training sentences behind them."""
    from rich.console import Console

    from moses_ext.explanation.page import to_html, to_terminal

    sentence, reference = typed_text(sentence, "the sentence"), reference and typed_text(reference, "--reference")
    if html:
        check_output(html, *moses_ext.Model(model).system_files())
    explanation = moses_ext.explain(model, sentence, options, reference=reference, top=top, examples=examples)
    if html:
        write_text(html, to_html(explanation))
        log.info("Wrote %s.", html)
        return
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = max(console.width, 160)
    with console.capture() as shown:
        console.print(to_terminal(explanation))
    print_lines(line.rstrip(" ") for line in shown.get().removesuffix("\n").split("\n"))


def similar(
    model: ModelFolder,
    sentence: Annotated[str | None, typer.Argument(metavar="SENTENCE", help="One sentence, in quotes.")] = None,
    input: Annotated[
        Path | None, typer.Option(help="Text or a WMT test set to read.", show_default="standard input")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="Training pairs listed for each sentence.")] = 5,
    context: Annotated[str | None, typer.Option(help="One of the model's encoders.", show_default="its first")] = None,
    matrix: Annotated[Path | None, typer.Option(help="Write all cosines to this .npy file instead.")] = None,
    threads: Threads = None,
) -> None:
    """List the training pairs that are most like each sentence.

    The columns, with tabs between, are the input's line number, the cosine, and the pair's number, source and
    target. Its match rate by edit distance follows, and its file and line.
    """
    from threadpoolctl import threadpool_limits

    from moses_ext.explanation.similarity import similar_pairs, write_similarity_matrix
    from moses_ext.text.reading import stream_lines
    from moses_ext.text.testsets import read_sources

    if sentence is not None and input:
        raise InputError("Give either a sentence or --input.")
    opened = moses_ext.Model(model)
    lines: Iterable[str]
    if sentence is not None:
        name = "the sentence"
        lines = [typed_text(sentence, name)]
    elif input:
        name = str(input)
        lines = read_sources(input, *opened.manifest.languages)
    else:
        name = "standard input"
        lines = stream_lines(standard_input(), name)
    with threadpool_limits(threads):
        if matrix:
            check_output(matrix, *opened.system_files(), *filter(None, [input]))
            legend = write_similarity_matrix(opened, list(lines), matrix, context, name)
            log.info("Wrote %s and %s.", matrix, legend)
            return
        unmatched = []
        for number, pairs in enumerate(similar_pairs(opened, lines, top, context, name), 1):
            print_lines(
                f"{number}\t{pair.cosine:.4f}\t{pair.number}\t{pair.source}\t{pair.target}\t{pair.match:.2f}\t{pair.origin}"
                for pair in pairs
            )
            if not pairs:
                unmatched.append(number)
    if unmatched:
        log.warning("%d line(s) have no word that the encoder knows (first: line %d).", len(unmatched), unmatched[0])


COMMANDS: tuple[Callable[..., None], ...] = (explain, similar)
