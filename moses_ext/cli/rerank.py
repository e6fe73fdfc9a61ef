"""`moses-ext rerank`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from moses_ext.cli.fit import ExtraFiles, named_file
from moses_ext.cli.options import Threads


def rerank(
    nbest: Annotated[Path, typer.Option(help="N-best lists in Moses's format; - is standard input.")],
    scorer: Annotated[Path, typer.Option(help="A scorer made by fit.")],
    extra: ExtraFiles = None,
    mbr: Annotated[
        bool | None, typer.Option(help="Choose by minimum Bayes risk.", show_default="as fit decided")
    ] = None,
    threads: Threads = None,
) -> None:
    """Print the best line of each n-best list."""
    from threadpoolctl import threadpool_limits

    from moses_ext.util.progress import track
    from tuning import Scorer, read_nbest

    loaded = Scorer.load(scorer)
    lists = read_nbest(nbest, extra=[named_file(option) for option in extra or ()])
    with threadpool_limits(threads):
        for nbest_list in track(lists, "Reranking"):
            best = nbest_list.hypotheses[loaded.choose(nbest_list, mbr)]
            sys.stdout.buffer.write(best.encode() + b"\n")
    sys.stdout.buffer.flush()
