"""All the steps of an experiment, worked out before any of them runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.evaluation import METRICS
from moses_ext.experiment.corpora import INTERNAL, Corpus, blaming
from moses_ext.experiment.folder import Step, Texts
from moses_ext.experiment.scoring import Compare, Metric, Score
from moses_ext.experiment.source import Source, hint
from moses_ext.experiment.spec import ExperimentSpec, read_spec
from moses_ext.experiment.systems import System, built_system, given_system
from moses_ext.text.languages import normalise_language


@dataclass(frozen=True)
class SetComparison:
    """Of the systems that translated one set, of which the first is the baseline. Domains take the first metric."""

    systems: Sequence[str]
    by_metric: Mapping[str, Compare]
    by_domain: Compare | None


@dataclass(frozen=True)
class Comparison:
    title: str
    systems: Sequence[str]
    sets: Mapping[str, SetComparison]


@dataclass(frozen=True)
class CorpusPlan:
    corpus: Corpus
    systems: Mapping[str, System]
    comparisons: Sequence[Comparison]

    def steps(self) -> list[Step]:
        """A system is finished before the next is begun."""
        steps: list[Step] = []
        for system in self.systems.values():
            for run_outputs in zip(*system.outputs.values(), strict=False):
                steps += [text.step for text in run_outputs if text.step]
        for comparison in self.comparisons:
            for compared in comparison.sets.values():
                steps += compared.by_metric.values()
                if compared.by_domain:
                    steps.append(compared.by_domain)
        return in_order(steps)


class Plan:
    """`only` names the systems to run, if not all. The others are checked all the same."""

    def __init__(self, source: Source, options: DecoderOptions, only: Sequence[str] = ()) -> None:
        self.source, self.only = source, only
        self.spec = read_spec(source)
        self.texts = Texts()
        _check_names(source, self.spec, only)
        self.corpora: list[CorpusPlan] = []
        for name, corpus_spec in self.spec.corpora.items():
            corpus = Corpus(name, corpus_spec, source, self.texts, alone=len(self.spec.corpora) == 1)
            systems = self._systems(corpus, options)
            if systems:
                self.corpora.append(CorpusPlan(corpus, systems, self._comparisons(corpus, systems)))
        # Training reads the last files that can be at fault, so it comes first for every corpus.
        bases = [system.base for plan in self.corpora for system in plan.systems.values() if system.base]
        self.steps = in_order([*bases, *(step for plan in self.corpora for step in plan.steps())])

    def _systems(self, corpus: Corpus, options: DecoderOptions) -> dict[str, System]:
        systems = {}
        for name, system_spec in self.spec.systems.items():
            if system_spec.corpora and corpus.name not in system_spec.corpora:
                continue
            if system_spec.outputs:
                system = given_system(self.source, self.spec, name, corpus)
            else:
                system = built_system(self.source, self.spec, name, corpus, options)
            is_wanted = not self.only or name in self.only
            if system.outputs and is_wanted:
                systems[name] = system
        return systems

    def _groups(self, systems: Mapping[str, System]) -> list[tuple[str, list[str]]]:
        """The title and the systems of each comparison. Those that the file puts in none get a last one."""
        groups = []
        for comparison in self.spec.report.comparisons:
            names = [name for name in comparison.systems if name in systems]
            if names:
                groups.append((comparison.title, names))
        if not groups:
            return [("Results", list(systems))]
        ungrouped = [name for name in systems if not any(name in names for _, names in groups)]
        if ungrouped:
            _, first_names = groups[0]
            groups.append(("Further systems", [first_names[0], *ungrouped]))
        return groups

    def _comparisons(self, corpus: Corpus, systems: Mapping[str, System]) -> list[Comparison]:
        metrics = self._metrics(corpus)
        comparisons = []
        for title, names in self._groups(systems):
            sets = {}
            for set_name in (*corpus.sets, INTERNAL):
                if having := {name: systems[name] for name in names if set_name in systems[name].outputs}:
                    sets[set_name] = self._compare(corpus, set_name, having, metrics)
            comparisons.append(Comparison(title, names, sets))
        return comparisons

    def _metrics(self, corpus: Corpus) -> list[Metric]:
        report = self.spec.report
        language = normalise_language(corpus.spec.tgt_lang)
        tokenize = report.tokenize
        if not tokenize and corpus.spec.tokenized:
            tokenize = "none"
        # TER always ignores case, and only BLEU has a tokeniser to choose.
        metrics = [
            Metric(name, tokenize if name == "bleu" else None, report.lowercase or name == "ter", language)
            for name in report.metrics
        ]
        with blaming(self.source, "report", "tokenize"):
            for metric in metrics:
                metric.build()
        return metrics

    def _compare(
        self, corpus: Corpus, set_name: str, systems: Mapping[str, System], metrics: Sequence[Metric]
    ) -> SetComparison:
        def scores(name: str, metric: Metric) -> list[Score]:
            base = systems[name].base
            label = f"{corpus.prefix}{METRICS[metric.name]} of {name} on {set_name}"
            references = [base.internal("ref")] if base and set_name == INTERNAL else corpus.sets[set_name].references
            return [Score(label, output, references, metric) for output in systems[name].outputs[set_name]]

        by_metric = {
            metric.name: Compare(
                f"{corpus.prefix}compare {METRICS[metric.name]} on {set_name}",
                [scores(name, metric) for name in systems],
                self.spec.report.samples,
            )
            for metric in metrics
        }
        first = by_metric[metrics[0].name]
        by_domain = None
        if set_name in corpus.sets and (domains := corpus.sets[set_name].domains):
            by_domain = Compare(f"{first.label} by domain", first.systems, first.samples, domains)
        return SetComparison(list(systems), by_metric, by_domain)


def in_order(steps: Iterable[Step]) -> list[Step]:
    """The steps and all that they need, each once, and each after its needs."""
    ordered: dict[str, Step] = {}

    def visit(step: Step) -> None:
        if step.name not in ordered:
            for needed in step.needs():
                visit(needed)
            ordered[step.name] = step

    for step in steps:
        visit(step)
    return list(ordered.values())


def _check_names(source: Source, spec: ExperimentSpec, only: Sequence[str]) -> None:
    for name in only:
        if name not in spec.systems:
            raise InputError(f"{source.path} has no system {name!r}. {hint(name, spec.systems)}")
    for name, system in spec.systems.items():
        for corpus in system.corpora or ():
            if corpus not in spec.corpora:
                message = f"there is no corpus {corpus!r}. {hint(corpus, spec.corpora)}"
                raise source.error(("systems", name, "corpora"), message)
    for number, comparison in enumerate(spec.report.comparisons):
        for name in comparison.systems:
            if name not in spec.systems:
                message = f"there is no system {name!r}. {hint(name, spec.systems)}"
                raise source.error(("report", "comparisons", number, "systems"), message)
