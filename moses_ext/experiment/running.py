"""Runs the steps that are not done, here or on a cluster, and writes the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from moses_ext.decoders.base import DecoderOptions
from moses_ext.decoders.moses.installations import find_installation
from moses_ext.experiment.folder import Step, write_if_changed
from moses_ext.experiment.marker import check_folder, write_marker, writing
from moses_ext.experiment.plan import Plan
from moses_ext.experiment.records import is_done, perform
from moses_ext.experiment.report.experiment import report_files
from moses_ext.experiment.results import gather
from moses_ext.experiment.source import Source
from moses_ext.experiment.steps import Train, Translate, Tune
from moses_ext.util.files import StrPath
from moses_ext.util.progress import log


@dataclass(frozen=True)
class ExperimentRun:
    folder: Path
    report: Path
    """The HTML page. Beside it are report.md, report.tex and report.json."""
    steps: list[str]
    """The steps that this call ran, or that a dry run found still to do."""


def run_experiment(
    file: StrPath,
    out: StrPath | None = None,
    options: DecoderOptions | None = None,
    *,
    variables: Mapping[str, Any] | None = None,
    systems: Sequence[str] = (),
    dry_run: bool = False,
) -> ExperimentRun:
    """Check the experiment `file`, do what is not yet done in `out` (by default runs/NAME), and write the report.

    `variables` gives values to the file's variables, or to its dotted keys. `systems` names some to run alone.
    A dry run checks everything and writes nothing.
    """
    options = options or DecoderOptions()
    folder = Path("runs", Path(file).stem) if out is None else Path(out)
    if isinstance(systems, str):
        systems = [systems]
    plan = Plan(Source(Path(file), variables or {}), options, systems)
    check_folder(folder)
    steps = _to_do(folder, plan)
    _check_decoders(steps, options)
    _check_inputs(plan, steps)
    if not dry_run:
        with writing(folder):
            steps = _to_do(folder, plan)
            log.info("%d of %d steps are to do.", len(steps), len(plan.steps))
            if steps:
                write_marker(folder)  # their records will have this release's format
            plan.texts.store(folder)
            _run(folder, steps, options)
            for name, content in report_files(gather(folder, plan, options)).items():
                write_if_changed(folder / name, content)
    return ExperimentRun(folder, folder / "report.html", [step.label for step in steps])


def _to_do(root: Path, plan: Plan) -> list[Step]:
    steps: dict[str, Step] = {}
    for step in plan.steps:
        if any(needed.name in steps for needed in step.needs()) or not is_done(root, step):
            steps[step.name] = step
    return list(steps.values())


def _check_decoders(steps: Sequence[Step], options: DecoderOptions) -> None:
    """On a cluster, only the workers need a Moses."""
    if not options.scheduler:
        for name in sorted({step.decoder for step in steps if isinstance(step, Tune | Translate)} - {"embedded"}):
            find_installation(replace(options, decoder=name))


def _check_inputs(plan: Plan, steps: Sequence[Step]) -> None:
    """The checks that take time are made only for the steps that will run."""
    names = {step.name for step in steps}
    for corpus_plan in plan.corpora:
        kinds = {type(step) for step in corpus_plan.steps() if step.name in names}
        if Train in kinds:
            corpus_plan.corpus.check_training_text()
        if Translate in kinds:
            corpus_plan.corpus.check_sources()


def _run(root: Path, steps: Sequence[Step], options: DecoderOptions) -> None:
    if options.scheduler and steps:
        from moses_ext.experiment.remote import run_on_cluster

        run_on_cluster(root.absolute(), steps, options)
        return
    for number, step in enumerate(steps, 1):
        log.info("[%d/%d] %s", number, len(steps), step.label)
        perform(root, step, options)
