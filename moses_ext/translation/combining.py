"""`combine`: for each line, the translation with the least Bayes risk among those of several systems.

Every system has the same share of the probability. A plain output puts it all on its one translation, and an n-best
list spreads it over its entries.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from unicodedata import normalize

import numpy as np

from moses_ext.errors import InputError
from moses_ext.text.reading import iter_lines, line_up
from moses_ext.text.testsets import read_hypotheses
from moses_ext.text.unspaced import unspaced_language
from moses_ext.translation.posteriors import relative_weights
from moses_ext.translation.reports import text_of_entry
from moses_ext.util.parallel import thread_map
from moses_ext.util.progress import log, track
from tuning import NbestList, TuningSettings, mbr_choice, read_nbest

Votes = dict[str, float]
"""One system's translations of a line, with probabilities that add up to 1."""

_FIRST_ENTRY = re.compile(r"\s*\d+\s*\|\|\|.*\|\|\|.*\|\|\|")
_ENTRIES = 100
_SHARPNESS = 5.0


def combine_files(paths: Sequence[Path], metric: str, threads: int | None = None) -> Iterator[str]:
    """Each file is one system's output, as text or a WMT file, or its n-best lists. The earlier one wins a tie."""
    metric = TuningSettings(metric=metric).metric
    if len(paths) < 2:
        raise InputError("Name the outputs or n-best lists of at least two systems.")
    systems = [_read_system(path) for path in paths]
    firsts = [[next(iter(votes)) for votes in system] for system in systems]
    line_up(zip(paths, firsts, strict=True))
    lines = list(zip(*systems, strict=False))
    if len(paths) == 2 and lines and all(len(votes) == 1 for line in lines for votes in line):
        log.warning("Two outputs cannot outvote each other. Add a third, or give lists from `translate --nbest-out`.")
    choose = partial(_consensus, metric=metric, prepared=_preparation(metric, firsts[0]))
    return track(thread_map(choose, lines, threads), "Combining", len(lines))


def _read_system(path: Path) -> list[Votes]:
    if path.is_file():
        first = next((line for line in iter_lines(path) if line.strip()), "")
        if _FIRST_ENTRY.match(first):
            return [_votes(nbest) for nbest in track(read_nbest(path), f"Reading {path}")]
    translations = read_hypotheses(path)
    if translations and _FIRST_ENTRY.match(translations[0]):
        raise InputError(f"{path} is a pipe with n-best lists. Save them in a file, which may be compressed.")
    return [{translation: 1.0} for translation in translations]


def _votes(nbest: NbestList) -> Votes:
    """The first entry is the system's choice, so it counts as much as any, whatever its total."""
    totals = nbest.totals[:_ENTRIES]
    weights = relative_weights(totals, _SHARPNESS) if np.isfinite(totals).any() else np.ones(len(totals))
    weights[0] = 1
    votes: Votes = {}
    for hypothesis, share in zip(nbest.hypotheses, (weights / weights.sum()).tolist(), strict=False):
        if share:
            text = text_of_entry(hypothesis)
            votes[text] = votes.get(text, 0.0) + share
    return votes


def _preparation(metric: str, sample: Sequence[str]) -> Callable[[str], str]:
    """Finished text to what the metric compares."""
    composed = partial(normalize, "NFC")
    if metric != "bleu":
        return composed
    from sacrebleu import BLEU

    tokenise = BLEU(tokenize="char" if unspaced_language(sample) else "13a").tokenizer
    return lambda text: tokenise(composed(text))


def _consensus(systems: Sequence[Votes], metric: str, prepared: Callable[[str], str]) -> str:
    shares: dict[str, float] = {}
    spellings: dict[str, str] = {}
    for votes in systems:
        for text, share in votes.items():
            key = prepared(text)
            shares[key] = shares.get(key, 0.0) + share
            spellings.setdefault(key, text)
    keys = list(shares)
    return spellings[keys[mbr_choice(keys, np.log(list(shares.values())), size=len(keys), metric=metric)]]
