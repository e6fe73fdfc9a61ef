"""What a trained neural model consists of, and how that is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from moses_ext.native._core import Ensemble
from moses_ext.neural import storage
from moses_ext.neural.examples import Examples, Excerpts
from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.network import Network
from moses_ext.neural.settings import Direction
from moses_ext.neural.subwords import Subwords

LONGEST_TRAINED, LONGEST_SCORED = 400, 2000  # pieces


@dataclass(frozen=True)
class Parts:
    direction: Direction
    subwords: Subwords
    lexicon: Lexicon
    networks: Sequence[Network]
    """The members of an ensemble, which differ only in their seeds."""
    examples: Examples | None

    @classmethod
    def restore(cls, header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> "Parts":
        """Format 1 has one network and no examples."""
        subwords = Subwords(tensors["subwords.model"].numpy().tobytes(), tensors["subwords.order"].numpy())
        lexicon = Lexicon(tensors["lexicon.pairs"].numpy(), tensors["lexicon.counts"].numpy(), len(subwords))
        examples = None
        if corpus := {name: tensor.numpy() for name, tensor in storage.section("examples", tensors).items()}:
            examples = Examples.checked(corpus, len(subwords), backwards=header["direction"] == "r2l")
        networks = []
        for member in range(header.get("members", 1)):
            with torch.random.fork_rng(devices=[]):
                network = Network(len(subwords), header["width"], reads_examples=bool(examples))
            network.load_state_dict(storage.section(_section_of(member), tensors))
            networks.append(network)
        return cls(header["direction"], subwords, lexicon, networks, examples)

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """What `restore` takes."""
        arrays = {
            "subwords.model": np.frombuffer(self.subwords.serialized, dtype=np.uint8),
            "subwords.order": self.subwords.order,
            "lexicon.pairs": self.lexicon.pairs,
            "lexicon.counts": self.lexicon.counts,
        }
        if self.examples:
            arrays |= {f"examples.{name}": array for name, array in self.examples.arrays.items()}
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        for member, network in enumerate(self.networks):
            tensors |= storage.prefixed(_section_of(member), network.state_dict())
        return {"direction": self.direction, "width": self.networks[0].width, "members": len(self.networks)}, tensors

    @property
    def device(self) -> torch.device:
        return self.networks[0].embeddings.device

    def excerpts(self, sources: Sequence[Sequence[int]]) -> Excerpts | None:
        return self.examples.for_new_text(sources).to(self.device) if self.examples else None

    @cached_property
    def ensemble(self) -> Ensemble:
        """The networks as native code runs them: on the CPU, and several times as fast as torch for one sentence."""
        members = [
            {name: weight.cpu().numpy() for name, weight in network.state_dict().items()} for network in self.networks
        ]
        return Ensemble(members, self.networks[0].softmax.sizes, self.lexicon.arrays())

    def example_pieces(self, source: Sequence[int]) -> NDArray[np.int32]:
        return self.examples.pieces_for(source) if self.examples else np.empty(0, np.int32)

    def pieces(self, source: Sequence[str], hypotheses: Sequence[str]) -> tuple[list[int], list[list[int]]]:
        """The pieces of the source, and those of each hypothesis in the order in which the model reads them."""
        words = [list(filter(None, hypothesis.split(" "))) for hypothesis in hypotheses]
        # One freak line must not stop a whole text, so what lies past the limit goes unscored.
        given, *sentences = (pieces[:LONGEST_SCORED] for pieces in self.subwords.encode([source, *words]))
        if self.direction == "r2l":
            sentences = [pieces[::-1] for pieces in sentences]
        return given, sentences


def _section_of(member: int) -> str:
    return f"network{member + 1}" if member else "network"
