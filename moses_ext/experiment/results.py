"""Gathers what the finished steps left into plain data, from which the report is made."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from moses_ext.decoders.base import DecoderOptions
from moses_ext.evaluation import score_of
from moses_ext.experiment.corpora import INTERNAL
from moses_ext.experiment.folder import Step
from moses_ext.experiment.plan import CorpusPlan, Plan, SetComparison
from moses_ext.experiment.records import record_of
from moses_ext.experiment.steps import MODEL, TUNING_LOG, Tune
from moses_ext.experiment.systems import System
from moses_ext.model.opening import Model

Data = dict[str, Any]


def gather(root: Path, plan: Plan, options: DecoderOptions) -> Data:
    """Only `steps` and the keys that end in `seconds` differ between two runs of one experiment."""
    records = {step: record_of(root, step) or {} for step in plan.steps}
    versions: dict[str, dict[str, None]] = {}
    for record in records.values():
        for name, version in record["versions"].items():
            versions.setdefault(name, {})[version] = None
    return {
        "title": plan.spec.title or plan.source.path.stem,
        "corpora": [_corpus(root, corpus, plan.spec.report.sentences) for corpus in plan.corpora],
        "samples": plan.spec.report.samples,
        "command": _command(plan, options),
        "file": plan.source.text,
        "versions": {name: list(used) for name, used in versions.items()},
        "steps": [_step(step, record) for step, record in records.items()],
    }


def _step(step: Step, record: Data) -> Data:
    facts = {name: record[name] for name in ("seconds", "threads", "resumed")}
    return {"kind": step.kind, "label": step.label, "path": step.path, **facts}


def _command(plan: Plan, options: DecoderOptions) -> str:
    lines = [["moses-ext", "run", str(plan.source.path)]]
    for name, value in plan.source.given.items():
        lines.append(["--set", f"{name}={value if isinstance(value, str) else _toml(value)}"])
    lines += [["--system", name] for name in plan.only]
    if options.decoder != "embedded":
        lines.append(["--decoder", options.decoder])
    if options.flags:
        lines.append(["--moses-flags", shlex.join(options.flags)])
    return " \\\n    ".join(map(shlex.join, lines))


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(name)} = {_toml(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _corpus(root: Path, plan: CorpusPlan, shown: int) -> Data:
    corpus, spec = plan.corpus, plan.corpus.spec
    sets: Data = {
        name: {
            "sentences": len(sentence_set.rows),
            "of": len(sentence_set.lines),
            "references": len(sentence_set.references),
            "files": [str(path) for path in (sentence_set.spec.src, *sentence_set.spec.ref)],
        }
        for name, sentence_set in corpus.sets.items()
    }
    bases = [system.base for system in plan.systems.values() if system.base]
    if bases and spec.internal_test:
        count = len(bases[0].internal("src").read(root))
        sets[INTERNAL] = {"sentences": count, "of": count, "references": 1, "files": []}
    return {
        "name": corpus.name,
        "languages": list(corpus.languages),
        "tokenized": spec.tokenized,
        "training_pairs": len(Model(bases[0].model(root)).index) if bases else None,
        "files": [
            {"role": role, "path": str(path), "sha256": digest}
            for role, paths in corpus.training_files.items()
            if bases and role != "dev"
            for path, digest in zip(paths, corpus.digests[role], strict=True)
        ],
        "sets": sets,
        "tests": corpus.test_names,
        "systems": {name: _system(root, system) for name, system in plan.systems.items()},
        "comparisons": [
            {
                "title": comparison.title,
                "systems": list(comparison.systems),
                "sets": {name: _set(root, plan, name, compared, shown) for name, compared in comparison.sets.items()},
            }
            for comparison in plan.comparisons
        ],
    }


def _system(root: Path, system: System) -> Data:
    return {
        "settings": system.settings,
        "models": [f"{step.path}/{MODEL}" for step in system.models],
        "outputs": {name: [text.path for text in texts] for name, texts in system.outputs.items()},
        "tuning": [_tuning(root, step) for step in system.models if isinstance(step, Tune)],
    }


def _tuning(root: Path, step: Tune) -> Data:
    log = json.loads((root / step.path / TUNING_LOG).read_bytes())
    iterations = log["iterations"]
    # The last decoding only judges the training before it.
    trained = iterations[:-1] or iterations
    sentences = sum(bool(line.strip()) for text in (*step.dev[:1], *step.held_out[:1]) for line in text.read(root))

    def mean_of(key: str) -> float:
        return fmean(iteration[key] for iteration in trained)

    return {
        "seed": step.settings.seed,
        "metric": step.settings.metric,
        "dev_bleu": log["dev_bleu"],
        "curve": [iteration["dev_bleu"] for iteration in iterations],
        "best_iteration": log["best_iteration"],
        **_network_size(Model(step.model(root))),
        "pairs_per_sentence": mean_of("pairs") / sentences if step.settings.hinge else None,
        "pair_accuracy": trained[-1]["pair_accuracy"] if step.settings.hinge else None,
        "decode_seconds": mean_of("decode_seconds"),
        "train_seconds": mean_of("train_seconds"),
    }


def _network_size(model: Model) -> Data:
    """Of the network in the search if there is one, else of the reranker. An ensemble counts all its members."""
    assert model.scorer and model.manifest.tuned
    scorer = model.scorer.search or model.scorer
    if scorer.network is None:
        return {"hidden_nodes": 0, "parameters": len(model.manifest.tuned.weights)}
    network = scorer.network
    nodes = len(network.hidden_bias)
    parameters = int(np.count_nonzero(network.linear_weights))
    if nodes:
        # Connections that the architecture leaves out are stored as 0. Each node has a bias and an output weight.
        parameters += int(np.count_nonzero(network.hidden_weights)) + 2 * nodes + 1
    return {"hidden_nodes": nodes, "parameters": parameters}


def _set(root: Path, plan: CorpusPlan, name: str, comparison: SetComparison, shown: int) -> Data:
    def by_system(part: Mapping[str, Any]) -> Data:
        return dict(zip(comparison.systems, part["estimates"], strict=True))

    domains = comparison.by_domain.parts(root) if comparison.by_domain else []
    return {
        "baseline": comparison.systems[0],
        "scores": {metric: by_system(step.parts(root)[0]) for metric, step in comparison.by_metric.items()},
        "signatures": {metric: step.systems[0][0].signature(root) for metric, step in comparison.by_metric.items()},
        "domains": [{"name": p["domain"], "sentences": p["sentences"], "scores": by_system(p)} for p in domains],
        "changes": _changes(root, plan, name, comparison, shown) if shown and name in plan.corpus.test_names else {},
    }


def _changes(root: Path, plan: CorpusPlan, name: str, comparison: SetComparison, shown: int) -> Data:
    """Between first runs: the sentences whose new translation alone would move the baseline's score the most."""
    first_metric = next(iter(comparison.by_metric.values()))
    baseline, *others = (runs[0] for runs in first_metric.systems)
    metric = baseline.metric.build()
    old, before = baseline.statistics(root), baseline.output.read(root)
    total = old.sum(axis=0)
    references = baseline.references[0].read(root)
    base = plan.systems[comparison.systems[0]].base
    if name == INTERNAL and base:
        sources = base.internal("src").read(root)
        lines = list(range(len(sources)))
    else:
        sources = plan.corpus.sets[name].source.read(root)
        lines = list(plan.corpus.sets[name].rows)
    start = score_of(metric, total)
    sign = -1 if baseline.metric.name == "ter" else 1
    changes = {}
    for system, run in zip(comparison.systems[1:], others, strict=True):
        new, after = run.statistics(root), run.output.read(root)
        effects = {
            row: score_of(metric, total - old[row] + new[row]) - start
            for row in range(len(before))
            if before[row] != after[row]
        }
        ranked = sorted(effects, key=lambda row: -sign * effects[row])
        better = [row for row in ranked[:shown] if sign * effects[row] > 0]
        worse = [row for row in ranked[::-1][:shown] if sign * effects[row] < 0]
        changes[system] = {
            "changed": len(effects),
            "sentences": [
                {
                    "line": lines[row] + 1,
                    "effect": effects[row],
                    "source": sources[row],
                    "reference": references[row],
                    "baseline": before[row],
                    "system": after[row],
                }
                for row in (*better, *worse)
            ],
        }
    return changes
