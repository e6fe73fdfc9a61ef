"""`moses-ext fit`."""

from pathlib import Path
from typing import Annotated

import typer

from moses_ext.cli.options import Mbr, Seed, given
from moses_ext.cli.scorer_options import (
    L1,
    Criterion,
    EarlierWeight,
    Groups,
    Ignored,
    MaxLengthRatio,
    MetricName,
    Optimiser,
    Reliability,
    ScorerKind,
    feature_choices,
)
from moses_ext.errors import InputError
from moses_ext.util.files import check_output

ExtraFiles = Annotated[
    list[str] | None,
    typer.Option(metavar="[NAME=]FILE", help="Further features: a line of numbers per n-best entry. Repeats."),
]


def named_file(option: str) -> tuple[str, Path]:
    """The feature's name and its file, from NAME=FILE or FILE. A file whose own name has = in it is taken whole."""
    name, _, file = option.partition("=")
    if name and file and not Path(option).exists():
        return name.strip(), Path(file)
    return "Extra", Path(option)


def _extras_by_run(options: list[str], runs: int) -> list[list[tuple[str, Path]]]:
    """Each name is given once per run, in the runs' order."""
    files: dict[str, list[Path]] = {}
    for name, path in map(named_file, options):
        files.setdefault(name, []).append(path)
    for name, paths in files.items():
        if len(paths) != runs:
            raise InputError(
                f"Feature {name} has {len(paths)} --extra files for {runs} --nbest files. Give each feature "
                "a name of its own (NAME=FILE), and a file for each run."
            )
    return [[(name, paths[run]) for name, paths in files.items()] for run in range(runs)]


def fit(
    nbest: Annotated[list[Path], typer.Option(help="N-best lists in Moses's format; repeat it, oldest run first.")],
    ref: Annotated[list[Path], typer.Option(help="A reference, tokenised like the lists; repeat it for several.")],
    out: Annotated[Path, typer.Option(help="The scorer file to write.")],
    extra: ExtraFiles = None,
    metric: MetricName = None,
    max_length_ratio: MaxLengthRatio = None,
    scorer: ScorerKind = None,
    criterion: Criterion = None,
    preset: Annotated[
        str | None, typer.Option(help="A recipe's tuning settings, as in tune; huang-2015 is the paper's.")
    ] = None,
    optimiser: Optimiser = None,
    l1: L1 = None,
    earlier_weight: EarlierWeight = None,
    reliability: Reliability = None,
    group: Groups = None,
    ignore: Ignored = None,
    mbr: Mbr = None,
    held_out: Annotated[
        int,
        typer.Option(
            min=0, metavar="N", help="The last N sentences only choose settings.", show_default="cross-validate"
        ),
    ] = 0,
    seed: Seed = 1,
    threads: Annotated[
        int | None, typer.Option(min=1, help="No effect: fit uses one thread, to be repeatable.")
    ] = None,
) -> None:
    """Train a scorer from n-best files and references alone."""
    import tuning
    from moses_ext.evaluation import warn_of_normal_forms
    from moses_ext.text.reading import line_up
    from moses_ext.text.testsets import read_references
    from moses_ext.training.presets import PRESETS, preset_name
    from moses_ext.util.progress import track

    changes = given(
        metric=metric,
        max_length_ratio=max_length_ratio,
        scorer=scorer,
        criterion=criterion,
        optimiser=optimiser,
        l1=l1,
        earlier_weight=earlier_weight,
        reliability=reliability,
        mbr=mbr,
        seed=seed,
        **feature_choices(group, ignore),
    )
    settings = PRESETS[preset_name(preset)].tuning_settings(**changes)
    extras = _extras_by_run(extra or [], len(nbest))
    extra_paths = [path for run_extras in extras for _, path in run_extras]
    check_output(out, *nbest, *ref, *extra_paths)
    streams = read_references(ref)
    # Only the number of lists tells whether a blank last line is a reference.
    ends_with_text = any(stream and stream[-1].strip() for stream in streams)
    count = len(streams[0]) if ends_with_text else None
    runs = [
        list(track(tuning.read_nbest(path, sentences=count, extra=run_extras), f"Reading {path}", count))
        for path, run_extras in zip(nbest, extras, strict=True)
    ]
    for path, run in zip(nbest, runs, strict=True):
        line_up([*((ref[0], stream) for stream in streams), (f"{path} (in lists)", [""] * len(run))])
    warn_of_normal_forms(nbest[-1], [nbest_list.hypotheses[0] for nbest_list in runs[-1]], streams)
    references = list(zip(*streams, strict=True))
    tuning.fit(runs, references, settings, held_out=held_out, track=track).save(out)
