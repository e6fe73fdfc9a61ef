"""Trains a network on pairs with the hinge loss and L1 (Huang et al. 2015, sections 4.2 and 4.3)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from tuning.dev_set import Split
from tuning.inputs import Inputs
from tuning.pool import Lists
from tuning.runtime import one_torch_thread
from tuning.scorer import DenseNetwork
from tuning.settings import TuningSettings
from tuning.trainers.masks import connection_mask, visible
from tuning.trainers.networks import Network, Scaling
from tuning.trainers.optimisers import Adam, conjugate_subgradient
from tuning.trainers.pairs import make_pairs, pair_accuracy

_LAMBDAS = (1e-5, 1e-4, 1e-3, 1e-2)
_DEFAULT_LAMBDA = 1e-4
_CONJUGATE_STEPS = 40
_ADAM_PASSES = 100
_FEWEST_ADAM_STEPS, _MOST_ADAM_STEPS = 50, 300
_ADAM_RATE = 0.05
_ADAM_PAIRS = 256
_ROWS_AT_ONCE = 2048
_TYPICAL_FEATURE = 50.0


@dataclass(frozen=True, eq=False)
class Pairs:
    """inputs[n, F] of the entries that are paired; each pair's better and worse row; each pair's sentence."""

    inputs: np.ndarray
    rows: np.ndarray
    sentences: np.ndarray


def hinge_loss(better: Tensor, worse: Tensor, weights: Tensor) -> Tensor:
    """Equation 6 with its sign put right: the better entry should lead by 1."""
    return (1 - better + worse).relu() @ weights


class HingeTrainer:
    """Gathers the pairs of each iteration, and moves the network on from where it was.

    Lambda is chosen on the second set; without one, on a fold that is trained on afterwards.
    """

    def __init__(self, inputs: Inputs, settings: TuningSettings, split: Split) -> None:
        self.inputs, self.l1 = inputs, settings.l1
        self.network: DenseNetwork | None = None
        self._settings = settings
        self._training, self._held_out = split.training, split.folds(settings.seed)[0]
        self._rng = np.random.default_rng(settings.seed)
        self._mask = connection_mask(inputs, settings)
        self._linear_mask = visible(inputs, settings)
        if len(self._mask) and not inputs.relative:
            # The paper's networks have no linear part, but sparse features reach no hidden node.
            self._linear_mask &= np.isin(inputs.varying, inputs.sparse)
        self._pairs: list[Pairs] = []
        self._within = np.zeros(inputs.width)
        self._trainings = 0

    def randomise(self) -> None:
        """Line 1 of Algorithm 1: a random network, made before any list is seen."""
        nodes, width = self._mask.shape
        if nodes:
            hidden = self._rng.uniform(-1, 1, (nodes, width)) * self._mask / _TYPICAL_FEATURE
            bias, output = self._rng.uniform(-1, 1, (2, nodes))
            self.network = DenseNetwork(hidden, bias, output / nodes**0.5, 0.0, np.zeros(width))

    def add(self, lists: Lists) -> None:
        """Take the pairs of one more iteration."""
        within = lists.deviations(lists.inputs)
        self._within = np.where(within > 0, within, self._within)
        pairs = make_pairs(lists, self._settings.criterion or "bw", self._rng)
        used, rows = np.unique(pairs, return_inverse=True)
        if not self._settings.earlier_weight:
            self._pairs.clear()
        self._pairs.append(Pairs(lists.inputs[used], rows.reshape(pairs.shape), lists.list_ids[pairs[:, 0]]))

    def train(self, latest: Lists) -> DenseNetwork:
        """Optimise on all pairs so far. `latest` are the lists that were added last."""
        self._trainings += 1
        with one_torch_thread():
            scaling = Scaling.of(self.inputs, latest, self._within)
            # Choosing takes four more trainings, so it is done at the 1st, 2nd, 4th, 8th...
            if self._settings.l1 is None and self._trainings.bit_count() == 1 and self._held_out.any():
                self.l1 = self._best_lambda(scaling, latest.where(self._held_out))
            l1 = _DEFAULT_LAMBDA if self.l1 is None else self.l1
            self.network = self._optimise(scaling, self._training, l1)
        return self.network

    def _best_lambda(self, scaling: Scaling, validation: Lists) -> float:
        def reached(l1: float) -> float:
            network = self._optimise(scaling, ~self._held_out, l1)
            return validation.merit(network.score(validation.inputs))

        return max(_LAMBDAS, key=reached)

    def accuracy(self) -> tuple[int, float | None]:
        """The number of pairs added last, and the share of them that the network orders rightly."""
        pairs = self._pairs[-1]
        scores = self.network.score(pairs.inputs) if self.network else np.zeros(len(pairs.inputs))
        return len(pairs.rows), pair_accuracy(scores, pairs.rows)

    def weighted_pairs(self, sentences: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Line 9 of Algorithm 1: inputs, pairs of rows, and weights that add up to 1."""
        earlier_weight = self._settings.earlier_weight
        rows, pair_weights = [], []
        offset = 0
        for pairs in self._pairs:
            chosen = pairs.rows[sentences[pairs.sentences]]
            weight = 1 - earlier_weight if pairs is self._pairs[-1] else earlier_weight
            rows.append(chosen + offset)
            pair_weights.append(np.full(len(chosen), weight, float))
            offset += len(pairs.inputs)
        inputs = np.concatenate([pairs.inputs for pairs in self._pairs])
        weights = np.concatenate(pair_weights)
        return inputs, np.concatenate(rows), weights / (weights.sum() or 1.0)

    def _optimise(self, scaling: Scaling, sentences: np.ndarray, l1: float) -> DenseNetwork:
        """The network after training on the pairs of `sentences`, a mask."""
        rng = np.random.default_rng([self._settings.seed, self._trainings])
        network = Network(self._mask, self._linear_mask, scaling, rng)
        if self.network is not None:
            network.assign(self.network)
        inputs, rows, weights = self.weighted_pairs(sentences)
        if not len(rows):
            return self.network or network.export().times(0)
        scaled, pairs = scaling(inputs), torch.from_numpy(rows)

        def penalty() -> Tensor:
            parameters = network.parameters() if self.inputs.relative else network.unscaled()
            return l1 * torch.stack([parameter.abs().sum() for parameter in parameters]).sum()

        if self._settings.optimiser == "conjugate":
            shares = torch.from_numpy(weights).float()

            def loss() -> Tensor:
                scores = torch.cat([network(block[None])[0] for block in scaled.split(_ROWS_AT_ONCE)])
                return hinge_loss(scores[pairs[:, 0]], scores[pairs[:, 1]], shares) + penalty()

            conjugate_subgradient(network.parameters(), loss, _CONJUGATE_STEPS)
        else:
            optimiser = Adam(network.parameters())
            # Pairs are drawn by their weights, so within a batch they count alike.
            even = torch.full((_ADAM_PAIRS,), 1 / _ADAM_PAIRS)
            steps = int(np.clip(_ADAM_PASSES * len(rows) / _ADAM_PAIRS, _FEWEST_ADAM_STEPS, _MOST_ADAM_STEPS))
            for step, batch in enumerate(rng.choice(len(rows), (steps, _ADAM_PAIRS), p=weights)):
                better, worse = network(scaled[pairs[batch].T.ravel()][None]).view(2, -1)
                optimiser.step(hinge_loss(better, worse, even) + penalty(), _ADAM_RATE * (1 - step / steps))
        return network.export()
