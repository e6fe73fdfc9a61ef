"""Trains a scorer from n-best lists and references alone."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tuning.calibration import is_clearly_better, reranker_share, with_fillers_set, with_length_set, with_mbr_set
from tuning.dev_set import ReferenceSet, Split
from tuning.errors import TuningError
from tuning.inputs import TOTAL, Inputs, with_neutral_values
from tuning.mbr import head_gains
from tuning.metrics import DEFAULT_METRIC
from tuning.metrics.base import Metric
from tuning.nbest import NbestList, feature_labels, rows_with_totals
from tuning.pool import Lists, merge
from tuning.pretraining import Pretrained
from tuning.reliability import RELIABILITY_NAMES, Evidence
from tuning.runtime import Track, one_blas_thread, untracked
from tuning.scorer import DenseNetwork, Scorer
from tuning.settings import TuningSettings, metric_to_tune_for
from tuning.trainers.masks import visible
from tuning.trainers.mert import mert
from tuning.trainers.starts import decoders_ranking, decoders_weights

log = logging.getLogger("tuning")
_MOST_LISTS_WITH_KEPT_GAINS = 3000


@dataclass(frozen=True)
class Plan:
    """How a scorer is trained, whatever its lists."""

    split: Split
    settings: TuningSettings
    track: Track
    pretrained: Pretrained | None = None


def fit(
    runs: Sequence[Sequence[NbestList]],
    references: Sequence[Sequence[str]],
    settings: TuningSettings | None = None,
    *,
    held_out: int = 0,
    metric: Metric | str = DEFAULT_METRIC,
    track: Track = untracked,
) -> Scorer:
    """A scorer for lists like those of the last run, trained for the settings' metric or for `metric`.

    Each of `runs`, oldest first, has a list for every sentence; `references[i]` are the tokenised references
    of sentence i. The last `held_out` sentences only choose settings.
    """
    if not runs:
        raise TuningError("There are no n-best lists to train on.")
    settings = settings or TuningSettings()
    reference_set = ReferenceSet(references, metric_to_tune_for(settings, metric))
    split = Split.of(len(references), held_out)
    scorer, _ = fit_and_validate(runs, reference_set, Plan(split, settings, track))
    return scorer


def fit_and_validate(runs: Sequence[Sequence[NbestList]], references: ReferenceSet, plan: Plan) -> tuple[Scorer, float]:
    """The scorer, and its corpus score on the validation sentences."""
    split, settings = plan.split, plan.settings
    metric, nbest_lists = references.metric, runs[-1]
    statistics = [references.statistics(run) for run in runs]
    relative = settings.relative and settings.scorer != "mert"
    inputs = Inputs.of([nbest for run in runs for nbest in run], relative)
    settings.check_features([*inputs.names, *(name for nbest in nbest_lists for name in nbest.sparse)])
    with one_blas_thread():
        gains = {}
        if relative:
            # Consensus and MBR both need these.
            for nbest in plan.track(nbest_lists[:_MOST_LISTS_WITH_KEPT_GAINS], "Comparing the entries"):
                gains[nbest] = head_gains(nbest.hypotheses, metric)
        evidence = None
        if relative and settings.reliability and not settings.hinge:
            evidence = Evidence(nbest_lists, references.texts, split.training)
            inputs = replace(inputs, reliability=evidence.reliability())
        stacked = [
            Lists.stack(_training_values(run, inputs, evidence, metric, gains), run_statistics, metric)
            for run, run_statistics in zip(runs, statistics, strict=True)
        ]
        latest = stacked[-1]
        first_entries = float(metric.corpus_score(latest.total(latest.starts[split.validation])))
        totals = np.concatenate([with_neutral_values(nbest.totals) for nbest in nbest_lists])
        inputs, network, scores = _train_with_what_helps(stacked, totals, inputs, plan)
        if network is None and TOTAL in inputs.optional:
            # Such a scorer passes over entries without a total, so MBR is set without them.
            has_total = np.concatenate([np.isfinite(nbest.totals) for nbest in nbest_lists])
            nbest_lists = [nbest.take(rows_with_totals(nbest)) for nbest in nbest_lists]
            latest, scores = latest.keep(has_total), scores[has_total]
        scorer = Scorer(inputs, network, metric=metric)
        scorer, reached = with_mbr_set(scorer, scores, nbest_lists, latest, split, settings, gains)
        if metric.rewards_padding and settings.set_length and settings.scorer != "mert":
            scorer, rows = with_fillers_set(scorer, scores, nbest_lists, latest, references.texts, gains)
            if scorer.fillers:
                log.info("Holding back %d pair(s) of words that pad many lines.", len(scorer.fillers.keys))
                reached = latest.total(rows[split.validation])
    score = float(metric.corpus_score(reached))
    log.info(
        "Dev %s is %.2f with the scorer, at a length ratio of %.3f, and %.2f for the first entries.",
        metric.label,
        score,
        metric.length_ratio(reached),
        first_entries,
    )
    return scorer, score


def _training_values(
    run: Sequence[NbestList],
    inputs: Inputs,
    evidence: Evidence | None,
    metric: Metric,
    gains: Mapping[NbestList, np.ndarray],
) -> list[np.ndarray]:
    """Each list's inputs, in which its own references have no part."""
    values = []
    for block, reliability in evidence.blocks() if evidence else [(range(len(run)), None)]:
        unaware = replace(inputs, reliability=reliability)
        values += [unaware.values(run[sentence], metric, gains.get(run[sentence])) for sentence in block]
    return values


def _train_with_what_helps(
    runs: list[Lists], totals: np.ndarray, inputs: Inputs, plan: Plan
) -> tuple[Inputs, DenseNetwork | None, np.ndarray]:
    """As `_train`, but the words' reliability stays among the inputs only if it clearly gains."""
    network, scores = _train(runs, totals, inputs, plan)
    if inputs.reliability:
        columns = [inputs.varying.index(name) for name in RELIABILITY_NAMES]
        plain_runs = [run.without_inputs(columns) for run in runs]
        plain_inputs = replace(inputs, reliability=None)
        plain_network, plain_scores = _train(plain_runs, totals, plain_inputs, plan)
        rows = runs[-1].spread(plan.split.validation)
        if network and is_clearly_better(runs[-1].where(plan.split.validation), scores[rows], plain_scores[rows]):
            log.info("The references confirm some words more often than others, and the scorer goes by that too.")
        else:
            inputs, network, scores = plain_inputs, plain_network, plain_scores
    if network is None:
        log.info("The scorer does not help on held-out lists, so it keeps the decoder's ranking.")
    return inputs, network, scores


def _train(runs: list[Lists], totals: np.ndarray, inputs: Inputs, plan: Plan) -> tuple[DenseNetwork | None, np.ndarray]:
    """A network and its scores of the last run; or None and the decoder's `totals`, if those cannot be beaten."""
    split, settings = plan.split, plan.settings
    if settings.scorer == "mert":
        return _by_mert(runs, totals, inputs, split, settings)
    network: DenseNetwork | None
    if settings.hinge:
        network, scores = _by_hinge(runs, inputs, split, settings)
    else:
        network, scores = _by_expected_score(runs, totals, inputs, plan)
    if network is not None and settings.set_length:
        return with_length_set(network, scores, runs[-1], split, visible(inputs, settings))
    return network, scores


def _by_mert(
    runs: list[Lists], totals: np.ndarray, inputs: Inputs, split: Split, settings: TuningSettings
) -> tuple[DenseNetwork, np.ndarray]:
    pool = merge(*runs).where(split.training)
    weights = mert(pool, decoders_weights(runs[-1], totals), np.random.default_rng(settings.seed))
    log.info("MERT's weights: %s", _describe_weights(inputs.varying, weights))
    network = DenseNetwork.linear(weights)
    return network, network.score(runs[-1].inputs)


def _by_hinge(
    runs: list[Lists], inputs: Inputs, split: Split, settings: TuningSettings
) -> tuple[DenseNetwork, np.ndarray]:
    from tuning.trainers.hinge import HingeTrainer

    trainer = HingeTrainer(inputs, settings, split)
    for run in runs:
        trainer.add(run)
    network = trainer.train(runs[-1])
    pairs, accuracy = trainer.accuracy()
    log.info("%d pairs, accuracy %.1f%%, lambda %s.", pairs, 100 * (accuracy or 0), trainer.l1)
    return network, network.score(runs[-1].inputs)


def _by_expected_score(
    runs: list[Lists], totals: np.ndarray, inputs: Inputs, plan: Plan
) -> tuple[DenseNetwork | None, np.ndarray]:
    """The scores are cross-validated. Each new ranking is mixed with the one before, as far as that helps."""
    from tuning.trainers.expected_score import train_expected_score

    latest, split = runs[-1], plan.split
    start = decoders_ranking(latest, totals, inputs)
    best = decoders = _Ranking.of(start, latest)
    if plan.pretrained:
        best = _best_mix(best, _Ranking.of(plan.pretrained.on(inputs), latest), latest, split)
    training = ~split.folds(plan.settings.seed)
    trained = train_expected_score(runs, inputs, best.network, training, plan.settings, plan.track)
    best = _best_mix(best, _Ranking(trained.network, trained.held_out_scores), latest, split)
    if best is decoders:
        return None, totals
    return best.network, best.scores


class _Ranking(NamedTuple):
    network: DenseNetwork
    scores: np.ndarray

    @classmethod
    def of(cls, network: DenseNetwork, lists: Lists) -> "_Ranking":
        return cls(network, network.score(lists.inputs))

    def times(self, factor: float) -> "_Ranking":
        return _Ranking(self.network.times(factor), self.scores * factor)


def _best_mix(known: _Ranking, new: _Ranking, lists: Lists, split: Split) -> _Ranking:
    """`known` itself, unless a share of `new` is clearly better. Both get a deviation of 1 before they are mixed."""
    old, new = (ranking.times(1 / lists.scale_of(ranking.scores)) for ranking in (known, new))
    rows = lists.spread(split.validation)
    share = reranker_share(lists.where(split.validation), new.scores[rows], old.scores[rows])
    if not share:
        return known
    old, new = old.times(1 - share), new.times(share)
    return _Ranking(new.network.plus(old.network), new.scores + old.scores)


def _describe_weights(names: Sequence[str], weights: np.ndarray) -> str:
    """As Moses's -weight-overwrite takes them."""
    cells = zip(feature_labels(names), weights, strict=True)
    return " ".join(f"{label}= {weight:.6g}" if label else f"{weight:.6g}" for label, weight in cells)
