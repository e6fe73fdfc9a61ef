"""The decoder and search options that every decoding command takes."""

import inspect
import shlex
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from moses_ext.cli.options import Scheduler, Threads
from moses_ext.cli.repeats import warn_of_repeated_flags
from moses_ext.errors import InputError

if TYPE_CHECKING:
    from moses_ext.decoders.base import DecoderOptions


MosesFolder = Annotated[Path | None, typer.Option(help="The folder with the moses program.", show_default="MOSES_BIN")]
Image = Annotated[str, typer.Option(help="The Docker image that holds Moses.")]
MosesFlags = Annotated[str, typer.Option(help="Moses's own flags, in one string: '-b 0.001'.")]
GuessUnknown = Annotated[bool, typer.Option(help="Translate unknown words by their stems, parts or letters.")]


def split_flags(text: str) -> list[str]:
    try:
        flags = shlex.split(text)
    except ValueError as error:
        raise InputError(f"--moses-flags: {error}.") from None
    warn_of_repeated_flags(flags)
    return flags


def _decoder_options(
    decoder: Annotated[str, typer.Option(help="embedded, moses or docker.")] = "embedded",
    moses: MosesFolder = None,
    image: Image = "moses-ext",
    timeout: Annotated[float, typer.Option(min=0, help="Seconds without progress until Moses counts as hung.")] = 3600,
    process_per_sentence: Annotated[
        bool, typer.Option("--process-per-sentence", help="Start Moses anew for each sentence, as the paper does.")
    ] = False,
    pop_limit: Annotated[int | None, typer.Option(min=1, help="Cube pruning's pops per stack or cell.")] = None,
    stack: Annotated[int | None, typer.Option(min=0, help="Hypotheses kept per stack or cell.")] = None,
    distortion_limit: Annotated[int | None, typer.Option(min=-1, help="0 is monotone, -1 unlimited.")] = None,
    drop_unknown: Annotated[bool | None, typer.Option("--drop-unknown/--keep-unknown", help="Unknown words.")] = None,
    guess_unknown: GuessUnknown = True,
    memory: Annotated[bool, typer.Option(help="Use stored translations, and repair near matches.")] = True,
    moses_flags: MosesFlags = "",
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> "DecoderOptions":
    from moses_ext.decoders.base import DecoderOptions

    search = {
        "-cube-pruning-pop-limit": pop_limit,
        "-stack": stack,
        "-distortion-limit": distortion_limit,
        "-drop-unknown": drop_unknown,
    }
    flags = [word for flag, value in search.items() if value is not None for word in (flag, str(int(value)))]
    return DecoderOptions(
        decoder=decoder.strip().lower(),
        flags=(*flags, *split_flags(moses_flags)),
        threads=threads,
        scheduler=scheduler,
        moses=moses,
        image=image,
        timeout=timeout,
        process_per_sentence=process_per_sentence,
        guess_unknown=guess_unknown,
        memory=memory,
    )


def with_decoder_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the command's first parameter, a DecoderOptions, by the options that make one."""
    shared, own = inspect.signature(_decoder_options).parameters, inspect.signature(command)

    @wraps(command)
    def run(**values: Any) -> None:
        command(_decoder_options(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*list(own.parameters.values())[1:], *shared.values()]
    run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
