"""`moses-ext evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from moses_ext.cli.options import Seed, Threads


def _run_files(system: str) -> list[Path]:
    """A file whose own name has a comma in it is taken whole."""
    if Path(system).exists():
        return [Path(system)]
    return [Path(run.strip()) for run in system.split(",") if run.strip()]


def evaluate(
    systems: Annotated[
        list[str],
        typer.Argument(
            metavar="SYSTEM",
            help="Files of translations, the baseline first. Commas join the runs of one system: a1.txt,a2.txt.",
        ),
    ],
    ref: Annotated[list[Path], typer.Option(help="A reference, as text or a WMT file. Repeats.")],
    metric: Annotated[
        list[str] | None,
        typer.Option(help="bleu, chrf, chrf++ or ter; repeat it for several.", show_default="bleu, chrf and ter"),
    ] = None,
    tokenize: Annotated[
        str | None,
        typer.Option(
            "--tokenize",
            "-tok",
            help="BLEU's tokeniser: 13a, none, intl, char, zh, ja-mecab, ko-mecab.",
            show_default="by language, else 13a",
        ),
    ] = None,
    lowercase: Annotated[bool, typer.Option("--lowercase", "-lc", help="Ignore case.")] = False,
    src_lang: Annotated[str | None, typer.Option(help="The source language, for WMT files of several pairs.")] = None,
    tgt_lang: Annotated[
        str | None, typer.Option(help="The target language. It picks the tokeniser, and one pair of a WMT file.")
    ] = None,
    samples: Annotated[int, typer.Option(min=1, help="Samples for intervals and significance.")] = 2000,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Score translations by BLEU, chrF and TER, and test each system against the baseline."""
    from threadpoolctl import threadpool_limits

    from moses_ext.evaluation import DEFAULT_METRICS, compare_files

    named: dict[str, list[Path]] = {}
    for number, system in enumerate(systems, 1):
        name = f"{system} ({number})" if system in named else system
        named[name] = _run_files(system)
    metrics = ",".join(metric or DEFAULT_METRICS).split(",")
    with threadpool_limits(threads):
        report = compare_files(
            named,
            ref,
            metrics=metrics,
            tokenize=tokenize,
            lowercase=lowercase,
            language=tgt_lang,
            source_language=src_lang,
            samples=samples,
            seed=seed,
        )
    print(report.to_json() if json else report.to_text())
