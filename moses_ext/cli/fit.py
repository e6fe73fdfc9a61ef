"""`moses-ext fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from moses_ext.cli.options import Seed, Threads
from moses_ext.errors import InputError

ExtraFiles = Annotated[
    list[str] | None,
    typer.Option(metavar="[NAME=]FILE", help="Further features: a line of numbers per n-best entry. Repeats."),
]


def named_file(option: str) -> tuple[str, Path]:
    name, _, file = option.partition("=")
    return (name.strip(), Path(file)) if name and file and not Path(option).exists() else ("Extra", Path(option))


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
    scorer: Annotated[
        str | None, typer.Option(help="gn, tdn, tlayer:N, linear or mert.", show_default="tlayer:20")
    ] = None,
    criterion: Annotated[
        str | None,
        typer.Option(help="Train with the hinge loss on bw, br or pw pairs.", show_default="expected BLEU"),
    ] = None,
    preset: Annotated[str | None, typer.Option(help="huang-2015: the paper's own settings.")] = None,
    optimiser: Annotated[str | None, typer.Option(help="For the hinge loss: adam or conjugate.")] = None,
    l1: Annotated[
        float | None, typer.Option(help="The hinge loss's lambda.", show_default="chosen on held-out lists")
    ] = None,
    earlier_weight: Annotated[
        float | None, typer.Option(help="The weight of earlier runs; 0 ignores them.", show_default="0.1")
    ] = None,
    group: Annotated[
        list[str] | None, typer.Option(metavar="A,B,...", help="A group of features for gn. Repeats.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A feature to hide from the network. Repeats.")] = None,
    mbr: Annotated[bool | None, typer.Option(help="Choose by minimum Bayes risk.", show_default="if it helps")] = None,
    held_out: Annotated[
        int,
        typer.Option(min=0, help="The last N sentences only choose settings.", show_default="cross-validate"),
    ] = 0,
    seed: Seed = 1,
    threads: Threads = None,
) -> None:
    """Train a scorer from n-best files and references alone."""
    import tuning
    from moses_ext.progress import track
    from moses_ext.text.testsets import read_references

    options = {
        "scorer": scorer,
        "criterion": criterion,
        "optimiser": optimiser,
        "l1": l1,
        "earlier_weight": earlier_weight,
        "groups": [names.replace(",", " ").split() for names in group] if group else None,
        "ignored": [name for names in ignore or () for name in names.replace(",", " ").split()],
        "mbr": mbr,
        "seed": seed,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    settings = tuning.TuningSettings.preset(preset, **given) if preset else tuning.TuningSettings(**given)
    extras = _extras_by_run(extra or [], len(nbest))
    sources = [*nbest, *ref, *(path for own in extras for _, path in own)]
    if out.is_dir() or out.resolve() in [path.resolve() for path in sources]:
        raise InputError(f"--out {out} is a folder or one of the inputs. Name a new file.")
    references = list(zip(*read_references(ref), strict=True))
    runs = [
        list(
            track(
                tuning.read_nbest(path, sentences=len(references), extra=own),
                f"Reading {path}",
                len(references),
            )
        )
        for path, own in zip(nbest, extras, strict=True)
    ]
    tuning.fit(runs, references, settings, held_out=held_out, track=track).save(out)
