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
        runs = [zip(*system.outputs.values(), strict=False) for system in self.systems.values()]
        outputs = [text.step for own in runs for texts in own for text in texts if text.step]
        sets = [own for comparison in self.comparisons for own in comparison.sets.values()]
        return in_order(
            [*outputs, *(step for own in sets for step in (*own.by_metric.values(), own.by_domain) if step)]
        )


class Plan:
    """`only` names the systems to run, if not all. The others are checked all the same."""

    def __init__(self, source: Source, options: DecoderOptions, only: Sequence[str] = ()) -> None:
        self.source, self.spec, self.texts, self.only = source, read_spec(source), Texts(), only
        spec = self.spec
        _check_names(source, spec, only)
        self.corpora: list[CorpusPlan] = []
        for name, corpus_spec in spec.corpora.items():
            corpus = Corpus(name, corpus_spec, source, self.texts, alone=len(spec.corpora) == 1)
            systems = {
                own: given_system(source, spec, own, corpus)
                if system.outputs
                else built_system(source, spec, own, corpus, options)
                for own, system in spec.systems.items()
                if name in (system.corpora or [name])
            }
            systems = {own: system for own, system in systems.items() if system.outputs and own in (only or [own])}
            if systems:
                self.corpora.append(CorpusPlan(corpus, systems, self._comparisons(corpus, systems)))
        # Training reads the last files that can be at fault, so it comes first for every corpus.
        bases = [system.base for own in self.corpora for system in own.systems.values() if system.base]
        self.steps = in_order([*bases, *(step for own in self.corpora for step in own.steps())])

    def _comparisons(self, corpus: Corpus, systems: Mapping[str, System]) -> list[Comparison]:
        groups = [(own.title, [n for n in own.systems if n in systems]) for own in self.spec.report.comparisons]
        groups = [(title, names) for title, names in groups if names]
        if rest := [name for name in systems if not any(name in names for _, names in groups)]:
            groups.append(("Further systems", [groups[0][1][0], *rest]) if groups else ("Results", rest))
        metrics = self._metrics(corpus)
        comparisons = []
        for title, names in groups:
            sets = {}
            for set_name in (*corpus.sets, INTERNAL):
                if having := {name: systems[name] for name in names if set_name in systems[name].outputs}:
                    sets[set_name] = self._compare(corpus, set_name, having, metrics)
            comparisons.append(Comparison(title, names, sets))
        return comparisons

    def _metrics(self, corpus: Corpus) -> list[Metric]:
        report, language = self.spec.report, normalise_language(corpus.spec.tgt_lang)
        tokenize = report.tokenize or ("none" if corpus.spec.tokenized else None)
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
            base, label = systems[name].base, f"{corpus.prefix}{METRICS[metric.name]} of {name} on {set_name}"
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
        first, by_domain = by_metric[metrics[0].name], None
        if set_name in corpus.sets and (domains := corpus.sets[set_name].domains):
            by_domain = Compare(f"{first.label} by domain", first.systems, first.samples, domains)
        return SetComparison(list(systems), by_metric, by_domain)


def in_order(steps: Iterable[Step]) -> list[Step]:
    """The steps and all that they need, each once, and each after its needs."""
    found: dict[str, Step] = {}

    def visit(step: Step) -> None:
        if step.name not in found:
            for needed in step.needs():
                visit(needed)
            found[step.name] = step

    for step in steps:
        visit(step)
    return list(found.values())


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
