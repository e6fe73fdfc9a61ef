"""The ways to go from one decoding to the next."""

import logging
from dataclasses import replace

import numpy as np

from tuning.calibration import with_length_set
from tuning.dev_set import Split
from tuning.inputs import Inputs
from tuning.loop.history import History
from tuning.loop.learners import ExpectedScoreLearner, Learner
from tuning.pool import Lists, merge
from tuning.pretraining import Pretrained
from tuning.runtime import Track, one_blas_thread
from tuning.scorer import DenseNetwork
from tuning.trainers.masks import visible
from tuning.trainers.pairs import make_pairs, pair_accuracy

log = logging.getLogger("tuning")
_PATIENCE = 3
_NETWORK_POOL_ENTRIES = 200


def _has_stalled(history: History, iteration: int) -> bool:
    return history.settings.early_stop and iteration > 2 * _PATIENCE and history.since_best >= _PATIENCE


def _weighted(lists: Lists, weights: np.ndarray) -> np.ndarray:
    return np.einsum("nf,f->n", lists.inputs, weights)


def _best_worst(history: History, lists: Lists, scores: np.ndarray) -> tuple[int, float | None]:
    """For the log: how many best-worst pairs there are, and the share that `scores` orders rightly."""
    pairs = make_pairs(lists, "bw", np.random.default_rng(history.settings.seed))
    return len(pairs), pair_accuracy(scores, pairs)


def linear_phase(history: History, learner: Learner, iterations: int, track: Track) -> None:
    """Tune the linear weights alone."""
    settings = history.settings
    for iteration in track(range(iterations + 1), "Tuning"):
        decoded = history.decode(learner.weights)
        learner.add(decoded)
        last = iteration == iterations or (settings.early_stop and learner.converged)
        if not last:
            learner.learn()
        lists = decoded.lists
        pairs = _best_worst(history, lists, _weighted(lists, learner.weights))
        history.record(decoded, lists.starts, pairs, len(learner.pool.inputs), converging=learner.is_steady)
        # MERT's dev score swings widely before it settles, so only convergence stops it.
        if last or (learner.is_steady and _has_stalled(history, iteration)):
            break


def trial_phase(history: History, learner: ExpectedScoreLearner, on_trial: np.ndarray) -> None:
    """If the pool scores as well without the columns `on_trial`, decode so, and keep that if it is better."""
    pool, kept = learner.pool, history.best.weights
    if not kept[~on_trial].any():
        return
    plain = learner.without(on_trial, kept)
    if pool.merit(_weighted(pool, plain)) < pool.merit(_weighted(pool, kept)):
        return
    log.info("Trying the search without %s.", " ".join(np.array(history.names)[on_trial]))
    decoded = history.decode(plain)
    lists = decoded.lists
    pairs = _best_worst(history, lists, _weighted(lists, plain))
    history.record(decoded, lists.starts, pairs, len(pool.inputs))


def network_phase(history: History, pool: Lists, pretrained: Pretrained | None, iterations: int, track: Track) -> None:
    """From the best linear weights, train a network for the expected score and search with it."""
    from tuning.trainers.expected_score import train_expected_score

    settings, inputs = history.settings, Inputs(history.names)
    weights = history.best.weights
    start = pretrained.on(inputs) if pretrained else DenseNetwork.linear(weights)
    everything, allowed = Split.of(len(pool), 0), visible(inputs, settings)
    pool = pool.top(_weighted(pool, weights), _NETWORK_POOL_ENTRIES)
    for _ in track(range(iterations), "Tuning the network"):
        with one_blas_thread():
            trained = train_expected_score([pool], inputs, start, everything.training[None], settings)
            network, scores = trained.network, trained.held_out_scores
            if settings.set_length:
                network, scores = with_length_set(network, scores, pool, everything, allowed)
            # Beams and future costs are made for scores on the scale of the linear weights.
            network = network.times(pool.scale_of(pool.inputs @ weights) / pool.scale_of(scores))
        decoded = history.decode(weights, network)
        pool = merge(pool, decoded.contenders().where(history.split.training))
        pairs = _best_worst(history, decoded.lists, network.score(decoded.lists.inputs))
        history.record(decoded, decoded.lists.starts, pairs, len(pool.inputs), converging=True)


def hinge_phase(history: History, weights: np.ndarray, track: Track) -> None:
    """Algorithm 1 of Huang et al. (2015).

    The linear weights that are learned beside the network prune the tables if the network is in the search.
    If it reranks, they make the next lists.
    """
    from tuning.trainers.hinge import HingeTrainer

    settings, split = history.settings, history.split
    learner = ExpectedScoreLearner(history, weights)
    inputs = Inputs(history.names, relative=settings.relative and not settings.in_search)
    trainer = HingeTrainer(inputs, settings, split)
    if settings.in_search:
        trainer.randomise()
    network = trainer.network
    for iteration in track(range(settings.iterations + 1), "Tuning"):
        decoded = history.decode(learner.weights, network if settings.in_search else None)
        lists = decoded.lists
        decodes_again = iteration < settings.iterations
        if inputs.relative:
            values = np.concatenate([inputs.values(nbest, history.metric) for nbest in decoded.nbest_lists])
            lists = replace(lists, inputs=values)
        learner.add(decoded)
        trainer.add(lists)
        if decodes_again:
            learner.learn()
        chosen, reranker = lists.starts, None
        if decodes_again or not settings.in_search:
            with one_blas_thread():
                network = trainer.train(lists)
                scores = network.score(lists.inputs)
                if settings.set_length:
                    network, scores = with_length_set(network, scores, lists, split, visible(inputs, settings))
            if not settings.in_search:
                chosen, reranker = lists.best(scores), network
        history.record(decoded, chosen, trainer.accuracy(), len(learner.pool.inputs), trainer.l1, reranker)
        if _has_stalled(history, iteration):
            break
