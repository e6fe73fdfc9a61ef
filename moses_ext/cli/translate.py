"""`moses-ext translate` and `moses-ext submit`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

import moses_ext
from moses_ext.cli.decoding import with_decoder_options
from moses_ext.cli.options import GlossaryFile, Mbr, ModelFolder, TargetVariety
from moses_ext.cli.streams import print_lines, standard_input
from moses_ext.util.files import check_output, replacing
from moses_ext.util.progress import track

if TYPE_CHECKING:
    from moses_ext import DecoderOptions

_LISTED_ENTRIES = 100
_REDIRECTED_FILES = (Path("/dev/stdin"), Path("/dev/stdout"))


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
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON: text, word links, unknown words, confidence, best match.")
    ] = False,
    nbest_out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the reranked lists as finished text, in Moses's layout."),
    ] = None,
    glossary: GlossaryFile = None,
) -> None:
    """Translate standard input to standard output, line for line."""
    from moses_ext.text.bilingual import plain_lines
    from moses_ext.text.reading import stream_lines
    from moses_ext.translation.choice import make_choice
    from moses_ext.translation.engine import Engine
    from moses_ext.translation.reports import as_json, as_nbest
    from moses_ext.translation.translator import translate_lines
    from moses_ext.translation.words import reporting_unknown_words
    from moses_ext.util.blas import one_blas_thread
    from moses_ext.util.parallel import as_they_come, is_at_hand, with_pause_before_fault

    opened = moses_ext.Model(model)
    if nbest_out:
        check_output(nbest_out, *filter(None, [input, glossary]), *_REDIRECTED_FILES, *opened.system_files())
    engine = Engine(opened, options, may_fork=True)
    choice = replace(make_choice(engine, nbest, mbr, rerank, glossary), text_only=not (json or nbest_out))
    if nbest_out:
        # Without a scorer or MBR the first entry is taken, so the list's size changes nothing.
        size = choice.nbest if nbest or choice.scorer or choice.mbr else _LISTED_ENTRIES
        choice = replace(choice, nbest=size, keeps_runners_up=True)
    if input:
        from moses_ext.text.testsets import read_sources

        lines = read_sources(input, *engine.model.manifest.languages)
        results = track(translate_lines(engine, choice, lines, str(input)), "Translating", len(lines))
    else:
        source, name = standard_input(), "standard input"
        given = plain_lines(stream_lines(source, name), name)
        # A redirected file never keeps us waiting, so it is spared the cost of a reading thread.
        paced = with_pause_before_fault(given) if is_at_hand(source) else as_they_come(given)
        results = translate_lines(engine, choice, paced, name)
        if not source.isatty():
            results = track(results, "Translating")
    # The process is ours, so BLAS is limited once and not for each block.
    with one_blas_thread(engine.blas_libraries), _lists_file(nbest_out) if nbest_out else nullcontext() as lists:
        for number, result in enumerate(reporting_unknown_words(results)):
            if lists:
                lists.write(as_nbest(opened, number, result, choice.columns).encode())
            print_lines([as_json(opened, result, options.memory) if json else result.text])


@contextmanager
def _lists_file(path: Path) -> Iterator[IO[bytes]]:
    """Compressed if its name says so. It appears only once it is whole."""
    from xopen import xopen

    with replacing(path) as temporary, xopen(temporary, "wb", threads=0) as file:
        yield file


@with_decoder_options
def submit(
    options: "DecoderOptions",
    model: ModelFolder,
    testset: Annotated[Path, typer.Option(help="The test set as WMT publishes it: SGML, XML or JSONL.")],
    team: Annotated[str, typer.Option(help="The system's name in the submission.")],
    out: Annotated[Path, typer.Option(help="The submission; its description is written beside it.")],
    tgt_lang: TargetVariety = None,
    glossary: GlossaryFile = None,
) -> None:
    """Translate a WMT test set into a valid submission."""
    moses_ext.submit(model, testset, out, team=team, options=options, tgt_lang=tgt_lang, glossary=glossary)
