"""The tables of one comparison: scores, significance, domains, tuning, and the sentences that changed most."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from moses_ext.evaluation import METRICS
from moses_ext.experiment.report.document import Block, Cell, Chart, Curve, Table

Data = dict[str, Any]
_NONE = Cell("–")
_MARKS = ((0.01, "‡"), (0.05, "†"))


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def comparison_blocks(corpus: Data, comparison: Data, samples: int) -> Iterator[Block]:
    """The tables and charts of one section. The arguments are parts of what `results.gather` returns."""
    sets = comparison["sets"]
    metrics = list(next(iter(sets.values()))["scores"])
    for metric in metrics:
        yield _scores(corpus, comparison, metric)
    if len(comparison["systems"]) > 1:
        yield _significance(comparison, samples)
    for name, results in sets.items():
        if results["domains"]:
            yield _domains(name, results, metrics[0])
    tuned = {name: runs for name in comparison["systems"] if (runs := corpus["systems"][name]["tuning"])}
    if tuned:
        yield from _tuning(tuned, "held_out" if "held_out" in corpus["sets"] else "dev")
    changes = [
        _changes(corpus, name, results["baseline"], system, system_changes, metrics[0])
        for name, results in sets.items()
        for system, system_changes in results["changes"].items()
    ]
    yield from (replace(table, folded=number > 0) for number, table in enumerate(changes))


def _tone(change: float, metric: str) -> str:
    if not change:
        return ""
    gain = -change if metric == "ter" else change
    return "better" if gain > 0 else "worse"


def _signed(change: float, digits: int = 2) -> str:
    return f"{round(change, digits):+z.{digits}f}"


def _score(scores: Data, system: str, metric: str) -> Cell:
    if system not in scores:
        return _NONE
    estimate = scores[system]
    mark = ""
    if estimate["p_bootstrap"] is not None:
        p = max(estimate["p_bootstrap"], estimate["p_randomisation"])
        mark = next((symbol for level, symbol in _MARKS if p < level), "")
    baseline = next(iter(scores.values()))
    tone = _tone(estimate["mean"] - baseline["mean"], metric) if mark else ""
    return Cell(f"{estimate['mean']:.2f}", mark, f"{estimate['low']:.1f}–{estimate['high']:.1f}", tone)


def _scores(corpus: Data, comparison: Data, metric: str) -> Table:
    sets, systems = comparison["sets"], comparison["systems"]
    scores = {name: results["scores"][metric] for name, results in sets.items()}
    tests = [scores[name] for name in corpus["tests"] if name in scores]
    averages = {
        system: fmean(test[system]["mean"] for test in tests)
        for system in systems
        if tests and all(system in test for test in tests)
    }
    columns = ["System", "Runs", *sets]
    rows = []
    for system in systems:
        runs = max(len(by_system[system]["runs"]) for by_system in scores.values() if system in by_system)
        cells = [_score(by_system, system, metric) for by_system in scores.values()]
        rows.append([Cell(system), Cell(str(runs)), *cells])
    if len(tests) > 1:
        columns.append("Test average")
        for system, row in zip(systems, rows, strict=True):
            row.append(Cell(f"{averages[system]:.2f}") if system in averages else _NONE)
    caption = "The mean over runs, and its 95% interval."
    if metric == "ter":
        caption = f"Lower is better. {caption}"
    if len(systems) > 1:
        if systems[0] in averages:
            columns.append("Change on test")
            for system, row in zip(systems, rows, strict=True):
                compared = system != systems[0] and system in averages
                row.append(Cell(_signed(averages[system] - averages[systems[0]])) if compared else _NONE)
        baselines = {name: results["baseline"] for name, results in sets.items()}
        others = [f"{baseline} on {name}" for name, baseline in baselines.items() if baseline != systems[0]]
        against = f"{systems[0]} (but {', '.join(others)})" if others else systems[0]
        caption += f" † p < 0.05 and ‡ p < 0.01 against {against}, by both tests of significance."
    signatures = dict.fromkeys(results["signatures"][metric] for results in sets.values())
    return Table(METRICS[metric], f"{caption} {' and '.join(signatures)}", columns, rows)


def _significance(comparison: Data, samples: int) -> Table:
    rows = []
    for name, results in comparison["sets"].items():
        for metric, scores in results["scores"].items():
            for system, estimate in scores.items():
                change = estimate["mean"] - scores[results["baseline"]]["mean"]
                rows.append(
                    [
                        *map(Cell, (name, METRICS[metric], system)),
                        Cell(" ".join(f"{value:.2f}" for value in estimate["runs"])),
                        _number([estimate["deviation"]], ".2f"),
                        _NONE if system == results["baseline"] else Cell(_signed(change)),
                        _number([estimate["p_bootstrap"]], ".4f"),
                        _number([estimate["p_randomisation"]], ".4f"),
                    ]
                )
    caption = (
        f"Two-sided paired bootstrap and approximate randomisation, {samples:,} samples each. "
        "With one run of a system, neither allows for the optimiser's noise."
    )
    columns = ["Set", "Metric", "System", "Runs", "s.d.", "Change", "p bootstrap", "p randomisation"]
    return Table("Runs and significance", caption, columns, rows, 3, folded=True)


def _domains(name: str, results: Data, metric: str) -> Table:
    systems = list(results["scores"][metric])
    rows = [
        [Cell(part["name"] or "(no label)"), Cell(f"{part['sentences']:,}")]
        + [_score(part["scores"], system, metric) for system in systems]
        for part in results["domains"]
    ]
    caption = "Marks are as above. Each domain is tested alone, so among many a few marks come by chance."
    return Table(f"{METRICS[metric]} by domain on {name}", caption, ["Domain", "Sentences", *systems], rows)


def _number(values: Sequence[float | None], spec: str) -> Cell:
    known = [value for value in values if value is not None]
    return Cell(format(fmean(known), spec)) if known else _NONE


def _curves(tuned: dict[str, list[Data]], judged: str, label: str) -> Iterator[Block]:
    curves = [
        Curve(name, [run["curve"] for run in runs], [run["best_iteration"] for run in runs])
        for name, runs in tuned.items()
    ]
    caption = f"The tuner's own {label} on {judged}, before any final reranker or MBR."
    legend = "A line for each run; a dot is the iteration that it kept. A low start may be cut off."
    yield Chart("Tuning curves", f"{caption} {legend}", curves, label)
    longest = max(len(run) for curve in curves for run in curve.runs)
    rows = [
        [Cell(str(number)), *(_number([r[number] for r in c.runs if number < len(r)], ".2f") for c in curves)]
        for number in range(longest)
    ]
    caption += " The mean over the runs that went so far."
    yield Table(f"{label} by iteration", caption, ["Iteration", *tuned], rows, folded=True)


def _tuning(tuned: dict[str, list[Data]], judged: str) -> Iterator[Block]:
    def means(runs: list[Data], **specs: str) -> list[Cell]:
        return [_number([run[key] or None for run in runs], spec) for key, spec in specs.items()]

    for metric, label in METRICS.items():
        if tuned_for_it := {name: runs for name, runs in tuned.items() if runs[0]["metric"] == metric}:
            yield from _curves(tuned_for_it, judged, label)

    rows = [
        [
            Cell(name),
            *means(runs, hidden_nodes=",.0f", parameters=",.0f"),
            Cell(f"{fmean(len(run['curve']) - 1 for run in runs):.3g}"),
            *(_number([run[key] for run in runs], ",.2f") for key in ("decode_seconds", "train_seconds")),
            _number([run["decode_seconds"] + run["train_seconds"] for run in runs], ",.2f"),
        ]
        for name, runs in tuned.items()
    ]
    columns = ["System", "Hidden nodes", "Parameters", "Iterations", "Decoding (s)", "Training (s)", "Iteration (s)"]
    caption = "Means over runs; times are per iteration. The size is that of the scorer that was kept."
    yield Table("Networks and time per iteration", caption, columns, rows)

    rows = [
        [Cell(name), *means(runs, pairs_per_sentence=".1f", pair_accuracy=".1%")]
        for name, runs in tuned.items()
        if runs[0]["pairs_per_sentence"] is not None
    ]
    if rows:
        caption = (
            "New pairs for each sentence in an iteration, and the share of them ordered rightly after training ends."
        )
        yield Table("Training pairs", caption, ["System", "Pairs per iteration", "Accuracy"], rows)


def _changes(corpus: Data, name: str, baseline: str, system: str, changes: Data, metric: str) -> Table:
    source, target = corpus["languages"]
    rows = []
    for sentence in changes["sentences"]:
        effect = Cell(_signed(sentence["effect"], 3), tone=_tone(sentence["effect"], metric))
        before, after = sentence["baseline"], sentence["system"]
        rows += [
            [Cell(str(sentence["line"])), effect, Cell("source"), Cell(sentence["source"], language=source)],
            [Cell(""), Cell(""), Cell("reference"), Cell(sentence["reference"], language=target)],
            [
                Cell(""),
                Cell(""),
                Cell(baseline),
                Cell(before, language=target, against=after),
            ],
            [Cell(""), Cell(""), Cell(system), Cell(after, language=target, against=before)],
        ]
    caption = (
        f"Between the first runs, {changes['changed']:,} of {counted(corpus['sets'][name]['sentences'], 'translation')}"
        f" differ. The effect is what that one change does to the {METRICS[metric]} of {baseline}."
    )
    title = f"Sentences of {name} that changed most with {system}"
    return Table(title, caption, ["Line", "Effect", "From", "Sentence"], rows, 4)
