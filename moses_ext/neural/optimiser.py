"""Turns a network's gradient into a step: Muon for the inner matrices, and AdamW for the rest."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from moses_ext.neural import storage
from moses_ext.neural.muon import muon_step
from moses_ext.neural.network import Network
from moses_ext.neural.spelling import SharedSpelling

_WEIGHT_DECAY = 0.15
_OWN_SHARE = 0.5  # Of the learning rate, for a piece's embedding, which also moves with its n-grams.


class Optimiser:
    def __init__(self, network: Network, spellings: Sequence[str]) -> None:
        self._network = network
        self._spelling = SharedSpelling(spellings, network.embeddings)
        self._momenta = {name: torch.zeros_like(weight) for name, weight in network.inner_matrices().items()}
        outer = {name: weight for name, weight in network.named_parameters() if name not in self._momenta}
        matrices = [weight for weight in outer.values() if weight.ndim > 1 and weight is not network.embeddings]
        vectors = [weight for weight in outer.values() if weight.ndim == 1]
        self._adams_weights = {**outer, "spelling": self._spelling.steps}
        groups = [
            {"params": [network.embeddings], "share": _OWN_SHARE, "weight_decay": _WEIGHT_DECAY / _OWN_SHARE},
            {"params": matrices, "share": 1.0, "weight_decay": _WEIGHT_DECAY},
            {"params": [*vectors, self._spelling.steps], "share": 1.0, "weight_decay": 0.0},
        ]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)

    def step(self, rate: float) -> None:
        """Uses up the gradient that the network has gathered."""
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
        for group in self._adam.param_groups:
            group["lr"] = rate * group["share"]
        self._spelling.gather_gradient()
        self._adam.step()
        self._spelling.spread_steps()
        for name, momentum in self._momenta.items():
            muon_step(self._network.get_parameter(name), momentum, rate, _WEIGHT_DECAY)
        self._network.zero_grad()

    def state(self) -> dict[str, Tensor]:
        tensors = storage.prefixed("muon", self._momenta)
        for name, weight in self._adams_weights.items():
            tensors |= storage.prefixed(f"adam.{name}", self._adam.state.get(weight, {}))
        return tensors

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        for name, momentum in self._momenta.items():
            momentum.copy_(tensors[f"muon.{name}"])
        for name, weight in self._adams_weights.items():
            if moments := storage.section(f"adam.{name}", tensors):
                self._adam.state[weight] = {key: part.to(weight.device) for key, part in moments.items()}
