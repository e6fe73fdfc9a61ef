"""The two ways to learn linear weights from the pooled lists of all iterations."""

from abc import ABC, abstractmethod

import numpy as np

from tuning.loop.history import Decoded, History
from tuning.pool import Lists, merge
from tuning.runtime import one_blas_thread
from tuning.trainers.linear import angle, learn_weights, within_trust
from tuning.trainers.mert import mert, normalised

_TRUSTED_DEGREES = 35.0
_CONVERGED_DEGREES = 2.0
_SMALLEST_MERT_GAIN = 0.01


class Learner(ABC):
    pool: Lists
    is_steady: bool
    """Whether its weights approach their goal step by step, so that a later iteration is the better one."""

    def __init__(self, history: History, weights: np.ndarray) -> None:
        self.weights, self.converged = weights, False
        self._history, self._empty = history, True

    def add(self, decoded: Decoded) -> None:
        lists = decoded.contenders().where(self._history.split.training)
        self.pool = lists if self._empty else merge(self.pool, lists)
        self._latest, self._empty = lists, False

    @abstractmethod
    def learn(self) -> None:
        """Move `weights` on, and note whether they have `converged`."""


class ExpectedScoreLearner(Learner):
    is_steady = True

    def learn(self) -> None:
        old, scales = self.weights, self._scales()
        self.weights = within_trust(old, self._fitted(old, scales), scales, _TRUSTED_DEGREES)
        self.converged = angle(old, self.weights, scales) < _CONVERGED_DEGREES

    def without(self, held: np.ndarray, start: np.ndarray) -> np.ndarray:
        """The best weights near `start` in which the columns `held`, a mask, weigh 0."""
        return self._fitted(np.where(held, 0, start), np.where(held, 0, self._scales()))

    def _scales(self) -> np.ndarray:
        scales = self._latest.deviations(self._latest.inputs)
        if scales.all():
            return scales
        return np.where(scales > 0, scales, self.pool.deviations(self.pool.inputs))

    def _fitted(self, start: np.ndarray, scales: np.ndarray) -> np.ndarray:
        with one_blas_thread():
            return learn_weights(self.pool, start, scales, self._history.settings.seed)


class MertLearner(Learner):
    """The columns `held`, a mask, weigh 0: it learns as if the lists lacked them."""

    is_steady = False

    def __init__(self, history: History, weights: np.ndarray, held: np.ndarray) -> None:
        super().__init__(history, normalised(np.where(held, 0, weights)))
        self._rng = np.random.default_rng(history.settings.seed)
        self._held = held

    def learn(self) -> None:
        free = ~self._held
        pool = self.pool.without_inputs(np.flatnonzero(self._held).tolist())
        old = self.weights[free]
        with one_blas_thread():
            new = mert(pool, old, self._rng)
            gain = pool.merit(pool.inputs @ new) - pool.merit(pool.inputs @ old)
        self.weights = np.zeros(len(free))
        self.weights[free] = new
        self.converged = gain < _SMALLEST_MERT_GAIN
