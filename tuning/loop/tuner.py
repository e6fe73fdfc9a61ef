"""`tune`: runs the phases that the settings call for, and trains the final scorer on the best lists."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from tuning.calibration import with_mbr_set
from tuning.dev_set import ReferenceSet, Split
from tuning.errors import TuningError
from tuning.fitting import Plan, fit_and_validate
from tuning.inputs import Inputs
from tuning.loop.checkpoint import Checkpoint, fingerprint
from tuning.loop.history import History, Iteration, Search
from tuning.loop.learners import ExpectedScoreLearner, MertLearner
from tuning.loop.phases import hinge_phase, linear_phase, network_phase, trial_phase
from tuning.metrics import DEFAULT_METRIC
from tuning.metrics.base import Metric
from tuning.nbest import NbestList, from_arrays, rows_with_totals
from tuning.pretraining import Example, Pretrained, pretrain
from tuning.runtime import Track, untracked
from tuning.scorer import Scorer
from tuning.settings import TuningSettings, metric_to_tune_for
from tuning.trainers.mert import normalised

log = logging.getLogger("tuning")
_NETWORK_ITERATIONS = 3


@dataclass(frozen=True, eq=False)
class TuningResult:
    """Decode with `weights`, and with `scorer.dense(names)` if `in_search`; then let `scorer` choose.

    `dev_bleu` is that whole system's score in the metric that was tuned for, on the second set if there was one.
    """

    weights: dict[str, float]
    scorer: Scorer
    in_search: bool
    iterations: list[Iteration]
    dev_bleu: float


def tune(
    decode: Callable[[Search], Sequence[NbestList]],
    references: Sequence[Sequence[str]],
    initial_weights: Mapping[str, float],
    settings: TuningSettings | None = None,
    *,
    held_out: int = 0,
    extra_features: Callable[[Sequence[NbestList]], Sequence[NbestList]] | None = None,
    dispensable: Sequence[str] = (),
    on_trial: Sequence[str] = (),
    decode_corpus: Callable[[Search], Iterable[Example]] | None = None,
    folder: Path | None = None,
    key: str = "",
    extra_key: str | None = None,
    metric: Metric | str = DEFAULT_METRIC,
    track: Track = untracked,
) -> TuningResult:
    """Tune a decoder's weights for the settings' metric or for `metric`, and a scorer to go with them.

    `decode` gives a list of up to `settings.nbest` entries for every sentence, with the features that
    `initial_weights` names. The last `held_out` sentences only choose settings and the best iteration.
    `extra_features` adds columns, or other sources' entries, that only a reranker can use; it is called once,
    on the best lists. `dispensable` names the columns of one such source, which the scorer gets only if it is
    then better; otherwise it is trained without them, on the decoder's entries. `on_trial` names features
    of the decoder that weigh 0 in the search unless they raise the dev score.
    `decode_corpus` gives the lists and references of `settings.corpus_lists` further sentences, for a first network.
    They have the decoder's features, and may have some of the extra ones.

    `folder` gets log.json, and checkpoints until the run ends. They are used only by a run with the same
    references, initial weights, settings, metric and `key`, which should identify the source text and the
    decoder. What `extra_features` gives is kept only under an `extra_key`, which must identify all that it computes.
    """
    settings = settings or TuningSettings()
    metric = metric_to_tune_for(settings, metric)
    names = tuple(initial_weights)
    weights = np.array(list(initial_weights.values()), float)
    if not np.isfinite(weights).all() or not weights.any():
        raise TuningError(f"The initial weights must be finite and not all 0, but are {dict(initial_weights)}.")
    if not set(on_trial) < set(names):
        raise TuningError(f"The features on trial must be some of [{' '.join(names)}], not [{' '.join(on_trial)}].")
    if bool(settings.corpus_lists) != bool(decode_corpus):
        raise TuningError("The setting corpus_lists and the function decode_corpus need each other.")
    if extra_features is None:
        settings.check_features(names)
    reference_set = ReferenceSet(references, metric)
    split = Split.of(len(references), held_out)
    reference_texts = [list(texts) for texts in references]
    run = fingerprint(key, reference_texts, names, weights, asdict(settings), held_out, metric.name, on_trial)
    checkpoint = Checkpoint(folder, run)
    history = History(decode, names, reference_set, split, settings, checkpoint, folder)

    def pretrained(search: Search, relative: bool) -> Pretrained | None:
        return pretrain(decode_corpus(search), relative, settings, history.metric, track) if decode_corpus else None

    if settings.scorer == "mert":
        _run_mert(history, weights, np.isin(names, on_trial), track)
    else:
        _run_phases(history, normalised(weights), np.isin(names, on_trial), partial(pretrained, relative=False), track)

    best = history.best
    log.info("Keeping iteration %d.", history.best_iteration)
    if settings.in_search and best.search.network is None:
        log.info("No network did better in the search than the linear weights, so none is used there.")
    if extra_features is None:
        nbest_lists = best.nbest_lists
    elif extra_key is None:
        nbest_lists = extra_features(best.nbest_lists)
    else:
        request = fingerprint(asdict(best.search), extra_key)
        nbest_lists = checkpoint.lists("extra", request, lambda: extra_features(best.nbest_lists))

    if extra_features is not None or _ends_with_a_reranker(settings):
        plan = Plan(split, settings, track, pretrained(best.search, settings.relative))
        scorer, dev_score = fit_and_validate([nbest_lists], reference_set, plan)
        if dispensable:
            log.info("Training the scorer on the decoder's entries alone, to compare.")
            plain_lists = [_decoders_own(nbest, dispensable) for nbest in nbest_lists]
            plain_scorer, plain_score = fit_and_validate([plain_lists], reference_set, plan)
            if plain_score >= dev_score:
                scorer, dev_score = plain_scorer, plain_score
    else:
        scorer, dev_score = _scorer_of_best_iteration(history)
    if best.search.network is not None:
        scorer = replace(scorer, search=Scorer(Inputs(names), best.search.network, metric=metric))
    history.write_log(dev_score)
    checkpoint.clear()
    return TuningResult(best.search.weights, scorer, scorer.in_search, history.iterations, dev_score)


def _run_phases(
    history: History,
    weights: np.ndarray,
    on_trial: np.ndarray,
    pretrained: Callable[[Search], Pretrained | None],
    track: Track,
) -> None:
    settings = history.settings
    if settings.hinge:
        hinge_phase(history, weights, track)
        return
    network_iterations = min(_NETWORK_ITERATIONS, (settings.iterations + 1) // 2) if settings.in_search else 0
    learner = ExpectedScoreLearner(history, weights)
    linear_phase(history, learner, settings.iterations - network_iterations, track)
    if on_trial.any():
        trial_phase(history, learner, on_trial)
    if network_iterations:
        network_phase(history, learner.pool, pretrained(history.best.search), network_iterations, track)


def _run_mert(history: History, weights: np.ndarray, on_trial: np.ndarray, track: Track) -> None:
    """MERT's luck is larger than most features' gain. So a tuning with those `on_trial` must beat one without.

    It starts afresh, because no line search leads down from the narrow peak on which the first has ended.
    """
    iterations = history.settings.iterations
    linear_phase(history, MertLearner(history, weights, on_trial), iterations, track)
    if not on_trial.any():
        return
    plain, plain_iteration = history.best, history.best_iteration
    _, plain_score = _scorer_of_best_iteration(history)

    log.info("Tuning again, now with %s.", " ".join(np.array(history.names)[on_trial]))
    linear_phase(history, MertLearner(history, weights, np.zeros_like(on_trial)), iterations, track)
    # Iterations are compared by their first entries, and MBR may judge otherwise.
    if history.best is plain or _scorer_of_best_iteration(history)[1] <= plain_score:
        history.best, history.best_iteration = plain, plain_iteration
        log.info("These features did not raise the dev score, so they weigh 0.")


def _decoders_own(nbest: NbestList, dropped: Sequence[str]) -> NbestList:
    own = nbest.take(rows_with_totals(nbest))
    names = tuple(name for name in own.names if name not in dropped)
    return from_arrays(own.hypotheses, own.columns(names), own.totals, names, own.sparse)


def _ends_with_a_reranker(settings: TuningSettings) -> bool:
    """False if the loop's own result is the whole system."""
    if settings.scorer == "mert" or settings.hinge:
        return False
    return settings.relative or not settings.in_search


def _scorer_of_best_iteration(history: History) -> tuple[Scorer, float]:
    """What ranked the best iteration's lists, with MBR set; and its corpus score."""
    best = history.best
    if history.best_reranker is None:
        scorer = Scorer(Inputs(history.names), best.search.network, metric=history.metric)
    else:
        inputs = Inputs(history.names, relative=history.settings.relative)
        scorer = Scorer(inputs, history.best_reranker, metric=history.metric)
    scores = np.concatenate([scorer.score(nbest) for nbest in best.nbest_lists])
    scorer, reached = with_mbr_set(scorer, scores, best.nbest_lists, best.lists, history.split, history.settings, {})
    return scorer, float(history.metric.corpus_score(reached))
