"""`run`: corpora, systems and seeds, from one TOML file to a report. docs/experiments.md describes the file."""

from moses_ext.experiment.running import ExperimentRun, run_experiment

__all__ = ["ExperimentRun", "run_experiment"]
