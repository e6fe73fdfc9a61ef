"""Decode, train, repeat."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from tuning.checkpoint import Checkpoint, fingerprint
from tuning.errors import TuningError
from tuning.fitting import Split, fit_judged, with_mbr_set
from tuning.history import History, Iteration, Search
from tuning.inputs import Inputs
from tuning.mert import normalised
from tuning.nbest import NbestList
from tuning.phases import hinge_phase, linear_phase, network_phase
from tuning.pool import Judge
from tuning.runtime import Track, untracked
from tuning.scorer import Scorer
from tuning.settings import TuningSettings

log = logging.getLogger("tuning")
_NETWORK_ITERATIONS = 3


@dataclass(frozen=True, eq=False)
class TuningResult:
    """Decode with `weights`, and with `scorer.dense(names)` if `in_search`; then let `scorer` choose.

    `dev_bleu` is that whole system's, on the second set if there was one.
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
    folder: Path | None = None,
    key: str = "",
    track: Track = untracked,
) -> TuningResult:
    """Tune a decoder's weights, and a scorer to go with them.

    `decode` gives a list of up to `settings.nbest` entries for every sentence, with the features that
    `initial_weights` names. The last `held_out` sentences only choose settings and the best iteration.
    `extra_features` adds columns, or other sources' entries, that only a reranker can use; it is called once,
    on the best lists.
    `folder` gets log.json, and checkpoints until the run ends. They are used only by a run with the same
    references, settings and `key`, which should identify the source text and the decoder.
    """
    settings = settings or TuningSettings()
    names, weights = tuple(initial_weights), np.array(list(initial_weights.values()), float)
    if not np.isfinite(weights).all() or not weights.any():
        raise TuningError(f"The initial weights must be finite and not all 0, but are {dict(initial_weights)}.")
    if extra_features is None:
        settings.check_features(names)
    judge, split = Judge(references), Split.of(len(references), held_out)
    run = fingerprint(key, [list(own) for own in references], asdict(settings), held_out)
    checkpoint = Checkpoint(folder, run)
    history = History(decode, names, judge, split, settings, checkpoint, folder)

    weights = normalised(weights)
    if settings.hinge:
        hinge_phase(history, weights, track)
    elif settings.in_search and settings.scorer != "mert":
        network_iterations = min(_NETWORK_ITERATIONS, (settings.iterations + 1) // 2)
        pool = linear_phase(history, weights, settings.iterations - network_iterations, track)
        network_phase(history, pool, network_iterations, track)
    else:
        linear_phase(history, weights, settings.iterations, track)

    best = history.best
    log.info("Keeping iteration %d.", history.best_iteration)
    if settings.in_search and best.search.network is None:
        log.info("No network did better in the search than the linear weights, so none is used there.")
    nbest_lists = best.nbest_lists
    if extra_features is not None:
        request = fingerprint(asdict(best.search))
        nbest_lists = checkpoint.lists("extra", request, lambda: extra_features(best.nbest_lists))
    scorer, dev_bleu = _final_scorer(history, nbest_lists, extra_features is not None, track)
    if best.search.network is not None:
        scorer = replace(scorer, search=Scorer(Inputs(names), best.search.network))
    history.write_log(dev_bleu)
    checkpoint.clear()
    return TuningResult(best.search.weights, scorer, scorer.in_search, history.iterations, dev_bleu)


def _final_scorer(
    history: History, nbest_lists: Sequence[NbestList], extended: bool, track: Track
) -> tuple[Scorer, float]:
    """A reranker trained on the best lists, unless the loop's own result is the whole system."""
    settings, best = history.settings, history.best
    if settings.scorer == "mert":
        finished = True
    elif settings.in_search:
        finished = settings.hinge or not settings.relative
    else:
        finished = settings.hinge
    if extended or not finished:
        return fit_judged([nbest_lists], history.judge, history.split, settings, track)
    if history.best_reranker is not None:
        scorer = Scorer(Inputs(history.names, relative=settings.relative), history.best_reranker)
    else:
        scorer = Scorer(Inputs(history.names), best.search.network)
    scores = np.concatenate([scorer.score(own) for own in nbest_lists])
    return with_mbr_set(scorer, scores, nbest_lists, best.lists, history.split, settings)
