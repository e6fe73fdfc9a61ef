"""Compares systems by sacrebleu's metrics, allowing for the test set's noise and the optimiser's."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from moses_ext.errors import InputError
from moses_ext.text.languages import normalise_language
from moses_ext.text.reading import check_counts
from moses_ext.text.testsets import read_outputs_and_references
from moses_ext.text.unspaced import unspaced_language
from moses_ext.util.progress import log, track
from tuning import Estimate, estimate_scores

__all__ = ["Estimate", "Report", "SystemResult", "compare", "compare_files"]

METRICS = {"bleu": "BLEU", "chrf": "chrF", "chrf++": "chrF++", "ter": "TER"}
DEFAULT_METRICS = ("bleu", "chrf", "ter")
# sacrebleu's other tokenisers download a model.
TOKENISERS = ("13a", "none", "intl", "char", "zh", "ja-mecab", "ko-mecab")
MAX_SAMPLES = 1_000_000
MAX_TER_WORDS = 2_000
_TER_BY_CHARACTERS = ("zh", "ja")


@dataclass(frozen=True)
class SystemResult:
    """`scores` are by metric."""

    name: str
    runs: int
    scores: dict[str, Estimate]


@dataclass(frozen=True)
class Report:
    """The baseline comes first. `signatures` are sacrebleu's, by metric."""

    systems: list[SystemResult]
    signatures: dict[str, str]
    sentences: int
    samples: int
    seed: int

    def to_json(self) -> str:
        return json.dumps({"format_version": 1, **asdict(self)}, indent=2, ensure_ascii=False)

    def to_text(self) -> str:
        """A table with a row per metric and system, then the signatures."""
        rows = [["metric", "mean", "95% interval", "runs", "s.d.", "change", "p boot", "p rand", "system"]]
        for metric in self.signatures:
            baseline = self.systems[0].scores[metric]
            for system in self.systems:
                estimate = system.scores[metric]
                change = None if estimate is baseline else estimate.mean - baseline.mean
                row = [
                    METRICS[metric],
                    f"{estimate.mean:.2f}",
                    f"{estimate.low:.2f} to {estimate.high:.2f}",
                    str(system.runs),
                    _cell(estimate.deviation, ".2f"),
                    _cell(change, "+.2f"),
                    _cell(estimate.p_bootstrap, ".4f"),
                    _cell(estimate.p_randomisation, ".4f"),
                    system.name,
                ]
                rows.append(row)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        signatures = [f"{METRICS[metric]}: {signature}" for metric, signature in self.signatures.items()]
        return "\n".join([*table, "", *signatures, f"Resampling: {self.samples} samples, seed {self.seed}"])


def _cell(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def compare(
    systems: Mapping[str, Sequence[Sequence[str]]],
    references: Sequence[Sequence[str]],
    *,
    metrics: Sequence[str] = DEFAULT_METRICS,
    tokenize: str | None = None,
    lowercase: bool = False,
    language: str | None = None,
    samples: int = 2000,
    seed: int = 1,
) -> Report:
    """Score each system, and test it against the first.

    A system is one or more runs; a run, like each of `references`, is a string per sentence. `tokenize` is
    BLEU's tokeniser, by default the one that sacrebleu picks for `language`. If neither is given, text without
    spaces between its words gets one that fits its script.
    """
    _check(systems, references, samples)
    language = normalise_language(language) if language else ""
    scores: dict[str, dict[str, Estimate]] = {name: {} for name in systems}
    signatures = {}
    chosen = dict.fromkeys(name.strip().lower() for name in metrics)
    texts = [*references, *(run for runs in systems.values() for run in runs)]
    if "ter" in chosen:
        check_ter_lengths(texts)
    tokenize = tokenize.strip().lower() if tokenize else None
    if unspaced := next(filter(None, map(unspaced_language, texts)), None):
        if "bleu" in chosen:
            tokenize = _unspaced_tokeniser(unspaced, language, tokenize)
        language = language or unspaced
        if "ter" in chosen and language not in _TER_BY_CHARACTERS:
            log.warning("The text has no spaces between its words, so its TER means little. Go by chrF.")
    built = {name: make_metric(name, references, tokenize, lowercase, language) for name in chosen}
    for metric_name, metric in built.items():
        signatures[metric_name] = metric.get_signature().format()
        statistics = (
            np.array([sentence_statistics(metric, run) for run in runs])
            for runs in track(systems.values(), f"Computing {METRICS[metric_name]}")
        )
        for name, estimate in zip(systems, estimates(metric, statistics, samples, seed), strict=True):
            scores[name][metric_name] = estimate
    results = [SystemResult(name, len(runs), scores[name]) for name, runs in systems.items()]
    return Report(results, signatures, len(references[0]), samples, seed)


def _unspaced_tokeniser(unspaced: str, language: str, tokenize: str | None) -> str | None:
    """BLEU's tokeniser for text that looks like the language `unspaced`. What the user chose stands."""
    fitting = "zh" if unspaced == "zh" else "char"
    if not language and not tokenize:
        log.warning(
            "The text has no spaces between its words, so BLEU uses the tokeniser %s. "
            "Give --tgt-lang or --tokenize to choose another.",
            fitting,
        )
        return fitting
    splits_at_spaces = tokenize in ("13a", "none", "intl") if tokenize else language not in ("zh", "ja")
    if splits_at_spaces:
        log.warning("The text has no spaces between its words, so its BLEU means little. Try --tokenize %s.", fitting)
    return tokenize


def compare_files(
    systems: Mapping[str, Sequence[Path]],
    references: Sequence[Path],
    *,
    language: str | None = None,
    source_language: str | None = None,
    **options: Any,
) -> Report:
    """`compare` for plain text and WMT files; each file of a system is one run.

    The two languages pick one pair out of JSONL files that share several.
    """
    files = list(dict.fromkeys(path for paths in systems.values() for path in paths))
    parallel = read_outputs_and_references(files, references, source_language, language)
    outputs, streams = dict(zip(files, parallel.texts, strict=True)), parallel.references
    for path, output in outputs.items():
        warn_of_normal_forms(path, output, streams)
    runs = {name: [outputs[path] for path in paths] for name, paths in systems.items()}
    return compare(runs, streams, language=language, **options)


def warn_of_normal_forms(path: Path, output: Sequence[str], references: Sequence[Sequence[str]]) -> None:
    """Scores stay sacrebleu's, which compares code points, so that they can be set beside published ones."""

    def shared(hypothesis: str, reference: str) -> int:
        return len({normalize("NFC", word) for word in set(hypothesis.split()) & set(reference.split())})

    def loses_matches(hypothesis: str, reference: str) -> bool:
        return shared(hypothesis, reference) < shared(normalize("NFC", hypothesis), normalize("NFC", reference))

    lines = []
    for number, (hypothesis, *texts) in enumerate(zip(output, *references, strict=True), 1):
        if any(loses_matches(hypothesis, reference) for reference in texts):
            lines.append(number)
    if lines:
        log.warning(
            "In %d sentence(s) of %s (first: sentence %d), words differ from the reference only in Unicode normal "
            "form, and count as wrong. Normalise both files to NFC to count them as right.",
            len(lines),
            path,
            lines[0],
        )


def _check(systems: Mapping[str, Sequence[Sequence[str]]], references: Sequence[Sequence[str]], samples: int) -> None:
    if not systems or not references or not all(systems.values()):
        raise InputError("Give at least one reference, one system, and one run of each system.")
    texts = {f"reference {number}": stream for number, stream in enumerate(references, 1)}
    for name, runs in systems.items():
        texts |= {f"run {number} of {name}": run for number, run in enumerate(runs, 1)}
    for name, text in texts.items():
        if isinstance(text, str):
            raise InputError(f"The {name} is one string. Give a sequence with a string for each sentence.")
    check_counts({name: len(text) for name, text in texts.items()})
    if not references[0]:
        raise InputError("There are no sentences to evaluate: the reference is empty.")
    if not 1 <= samples <= MAX_SAMPLES:
        raise InputError(f"The number of samples is {samples}; it must be from 1 to {MAX_SAMPLES:,}.")


def check_ter_lengths(texts: Sequence[Sequence[str]]) -> None:
    """Refuse a sentence on which TER would take too long."""
    for text in texts:
        for number, sentence in enumerate(text, 1):
            if len(sentence.split()) > MAX_TER_WORDS:
                raise InputError(
                    f"Sentence {number} has over {MAX_TER_WORDS:,} words, too many for TER. "
                    "Split it, or ask for --metric bleu --metric chrf."
                )


def make_metric(
    name: str, references: Sequence[Sequence[str]], tokenize: str | None, lowercase: bool, language: str
) -> Any:
    """sacrebleu's metric of that name, holding `references`: a stream of sentences for each."""
    from sacrebleu.metrics import BLEU, CHRF, TER

    if name in ("chrf", "chrf++"):
        return CHRF(word_order=name.count("+"), lowercase=lowercase, references=references)
    if name == "ter":
        unspaced = language in _TER_BY_CHARACTERS
        return TER(normalized=unspaced, asian_support=unspaced, references=references)
    if name != "bleu":
        raise InputError(f"There is no metric {name!r}. Choose among {', '.join(METRICS)}.")
    tokenize = tokenize.strip().lower() if tokenize else None
    if tokenize not in (None, *TOKENISERS):
        raise InputError(f"There is no tokeniser {tokenize!r}. Choose among {', '.join(TOKENISERS)}.")
    try:
        return BLEU(lowercase, force=tokenize == "none", tokenize=tokenize, trg_lang=language, references=references)
    except RuntimeError as error:
        extra = tokenize.removesuffix("-mecab") if tokenize else language
        raise InputError(
            f"BLEU's tokeniser {extra}-mecab needs MeCab. Run `pip install '.[{extra}]'` in the clone of moses-ext, "
            "or give --tokenize char."
        ) from error


def sentence_statistics(metric: Any, run: Sequence[str]) -> np.ndarray:
    """float[sentences, k]. sacrebleu has no public way to these; its own significance tests call the same methods."""
    return np.array(metric._extract_corpus_statistics(list(run), None), float)


def score_of(metric: Any, totals: np.ndarray) -> float:
    """The score of a run, from the sum of its `sentence_statistics`."""
    return metric._compute_score_from_stats(totals.tolist()).score


def estimates(metric: Any, systems: Iterable[np.ndarray], samples: int, seed: int) -> list[Estimate]:
    """Each system is float[runs, sentences, k], and the baseline comes first."""
    return estimate_scores(systems, partial(score_of, metric), samples, seed)
