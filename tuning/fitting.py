"""Trains a scorer from n-best lists and references alone."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tuning.bleu import bleu
from tuning.calibration import length_bonus, mbr_scale, reranker_share
from tuning.errors import TuningError
from tuning.inputs import TOTAL, Inputs, with_neutral_values
from tuning.masks import visible
from tuning.mbr import pairwise_bleu
from tuning.mert import mert
from tuning.nbest import NbestList, feature_labels, rows_with_totals
from tuning.pool import HIDDEN_PENALTY, Judge, Lists, merge
from tuning.runtime import Track, one_blas_thread, untracked
from tuning.scorer import DenseNetwork, Scorer
from tuning.settings import TuningSettings

log = logging.getLogger("tuning")
FOLDS = 4
_MOST_SIMILARITIES = 3000
_FEWEST_SENTENCES_TO_SPLIT = 2 * FOLDS


@dataclass(frozen=True, eq=False)
class Split:
    """Which sentences train and which judge, as masks. Without a second set, all do both, in folds."""

    training: np.ndarray
    judged: np.ndarray

    @classmethod
    def of(cls, sentences: int, held_out: int) -> "Split":
        if not 0 <= held_out < sentences:
            raise TuningError(f"Cannot hold out {held_out} of {sentences} sentences and train on the rest.")
        training = np.arange(sentences) < sentences - held_out
        return cls(training, ~training if held_out else training)

    def folds(self, seed: int) -> np.ndarray:
        """bool[FOLDS, sentences]: what each member of an ensemble must not train on."""
        if not self.training.all() or len(self.training) < _FEWEST_SENTENCES_TO_SPLIT:
            return np.tile(~self.training, (FOLDS, 1))
        return np.random.default_rng(seed).permutation(len(self.training)) % FOLDS == np.arange(FOLDS)[:, None]


def fit(
    runs: Sequence[Sequence[NbestList]],
    references: Sequence[Sequence[str]],
    settings: TuningSettings | None = None,
    *,
    held_out: int = 0,
    track: Track = untracked,
) -> Scorer:
    """A scorer for lists like those of the last run.

    Each of `runs`, oldest first, has a list for every sentence; `references[i]` are the tokenised references
    of sentence i. The last `held_out` sentences only choose settings.
    """
    if not runs:
        raise TuningError("There are no n-best lists to train on.")
    judge = Judge(references)
    return fit_judged(runs, judge, Split.of(len(references), held_out), settings or TuningSettings(), track)[0]


def fit_judged(
    runs: Sequence[Sequence[NbestList]], judge: Judge, split: Split, settings: TuningSettings, track: Track
) -> tuple[Scorer, float]:
    """The scorer, and its BLEU on the judged sentences."""
    statistics = [judge(run) for run in runs]
    inputs = Inputs.of([own for run in runs for own in run], settings.relative and settings.scorer != "mert")
    settings.check_features([*inputs.names, *(name for own in runs[-1] for name in own.sparse)])
    with one_blas_thread():
        # Consensus and MBR both need these, and they take longer than the training.
        shared = runs[-1][:_MOST_SIMILARITIES] if inputs.relative else []
        known = {own: pairwise_bleu(own.hypotheses) for own in track(shared, "Comparing the entries")}
        stacked = [
            Lists.stack([inputs.values(own, known.get(own)) for own in run], own_statistics)
            for run, own_statistics in zip(runs, statistics, strict=True)
        ]
        latest, totals = stacked[-1], np.concatenate([with_neutral_values(own.totals) for own in runs[-1]])
        network: DenseNetwork | None
        if settings.scorer == "mert":
            network, scores = _by_mert(stacked, totals, inputs, split, settings)
        elif settings.hinge:
            network, scores = _by_hinge(stacked, inputs, split, settings)
        else:
            network, scores = _by_expected_bleu(stacked, totals, inputs, split, settings, track)
        if network is not None and settings.set_length and settings.scorer != "mert":
            network, scores = with_length_set(network, scores, latest, split, visible(inputs, settings))
        candidates = runs[-1]
        if network is None and TOTAL in inputs.optional:
            has_total = np.concatenate([np.isfinite(nbest_list.totals) for nbest_list in candidates])
            candidates = [nbest_list.take(rows_with_totals(nbest_list)) for nbest_list in candidates]
            latest, scores = latest.keep(has_total), scores[has_total]
        scorer, reached = with_mbr_set(Scorer(inputs, network), scores, candidates, latest, split, settings, known)
    first = float(bleu(latest.total(latest.starts[split.judged])))
    log.info("Dev BLEU is %.2f with the scorer, and %.2f for the first entries.", reached, first)
    return scorer, reached


def _by_mert(
    runs: list[Lists], totals: np.ndarray, inputs: Inputs, split: Split, settings: TuningSettings
) -> tuple[DenseNetwork, np.ndarray]:
    """Like its two fellows, gives a network and its scores of the last run."""
    pool, rng = merge(*runs).where(split.training), np.random.default_rng(settings.seed)
    network = DenseNetwork.linear(mert(pool, _weights_behind(runs[-1], totals), rng))
    log.info("MERT's weights: %s", describe_weights(inputs.varying, network.linear_weights))
    return network, network.score(runs[-1].inputs)


def _by_hinge(
    runs: list[Lists], inputs: Inputs, split: Split, settings: TuningSettings
) -> tuple[DenseNetwork, np.ndarray]:
    from tuning.hinge import HingeTrainer

    trainer = HingeTrainer(inputs, settings, split.folds(settings.seed)[0], refit=bool(split.training.all()))
    for run in runs:
        trainer.add(run)
    network = trainer.train(runs[-1])
    pairs, accuracy = trainer.accuracy()
    log.info("%d pairs, accuracy %.1f%%, lambda %s.", pairs, 100 * (accuracy or 0), trainer.l1)
    return network, network.score(runs[-1].inputs)


def _by_expected_bleu(
    runs: list[Lists],
    totals: np.ndarray,
    inputs: Inputs,
    split: Split,
    settings: TuningSettings,
    track: Track,
) -> tuple[DenseNetwork | None, np.ndarray]:
    """The scores are cross-validated. There is no network if they do not beat the decoder's totals."""
    from tuning.expected_bleu import train_expected_bleu

    latest = runs[-1]
    base = np.eye(inputs.width)[inputs.varying.index(TOTAL)] if inputs.relative else _weights_behind(latest, totals)
    trained = train_expected_bleu(runs, inputs, base, ~split.folds(settings.seed), settings, track)
    base = base / (latest.deviation(latest.inputs @ base) or 1.0)
    unit = 1 / (latest.deviation(trained.held_out_scores) or 1.0)
    scores, base_scores = trained.held_out_scores * unit, latest.inputs @ base
    rows = latest.spread(split.judged)
    share = reranker_share(latest.where(split.judged), scores[rows], base_scores[rows])
    if not share:
        log.info("The scorer does not help on held-out lists, so it keeps the decoder's ranking.")
        return None, totals
    network = trained.network.times(share * unit).plus_linear((1 - share) * base)
    return network, share * scores + (1 - share) * base_scores


def _weights_behind(lists: Lists, totals: np.ndarray) -> np.ndarray:
    """The decoder's weights, by least squares on the entries that no hidden penalty has hit."""
    gaps = totals - lists.spread(totals[lists.starts])
    differences = lists.inputs - lists.spread(lists.inputs[lists.starts])
    near = np.abs(gaps) < HIDDEN_PENALTY / 2
    return np.linalg.lstsq(differences[near].astype(float), gaps[near], rcond=1e-6)[0]


def with_length_set(
    network: DenseNetwork, scores: np.ndarray, lists: Lists, split: Split, allowed: np.ndarray
) -> tuple[DenseNetwork, np.ndarray]:
    direction = lists.length_direction(allowed)
    lengths, rows = lists.inputs @ direction, lists.spread(split.judged)
    bonus = length_bonus(lists.where(split.judged), scores[rows], lengths[rows])
    return network.plus_linear(bonus * direction), scores + bonus * lengths


def with_mbr_set(
    scorer: Scorer,
    scores: np.ndarray,
    nbest_lists: Sequence[NbestList],
    lists: Lists,
    split: Split,
    settings: TuningSettings,
    known: Mapping[NbestList, np.ndarray] | None = None,
) -> tuple[Scorer, float]:
    """The scorer with MBR's scale and whether to use it, and the BLEU that it then reaches."""
    judged, scores = lists.where(split.judged), scores[lists.spread(split.judged)]
    scale, with_mbr = mbr_scale(
        [nbest_lists[own] for own in np.flatnonzero(split.judged).tolist()], judged, scores, known or {}
    )
    without = judged.bleu(scores)
    # MERT is the baseline, and Moses leaves MBR off.
    mbr = with_mbr > without and settings.scorer != "mert" if settings.mbr is None else settings.mbr
    return replace(scorer, mbr=mbr, mbr_scale=scale), with_mbr if mbr else without


def describe_weights(names: Sequence[str], weights: np.ndarray) -> str:
    """As Moses's -weight-overwrite takes them."""
    cells = zip(feature_labels(names), weights, strict=True)
    return " ".join(f"{label}= {weight:.6g}" if label else f"{weight:.6g}" for label, weight in cells)
