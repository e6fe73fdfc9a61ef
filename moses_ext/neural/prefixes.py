"""Scoring many translations of one source, with each distinct prefix computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import linear

from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.network import Memory, Network, advance, mix
from moses_ext.neural.subwords import END

_MOST_CELLS = 1_000_000  # Target pieces times source pieces in one trie, which bounds memory.


@dataclass
class Trie:
    """Node 0 is the empty prefix. Inner nodes follow by depth, and then one END leaf per sentence."""

    parents: list[int]
    pieces: list[int]
    levels: list[int]  # Depth d holds the inner nodes from levels[d] up to levels[d + 1].

    @classmethod
    def build(cls, sentences: Sequence[Sequence[int]]) -> "Trie":
        parents, pieces, levels = [0], [END], [0, 1]
        reached = [0] * len(sentences)
        for depth in range(max(map(len, sentences))):
            nodes: dict[tuple[int, int], int] = {}
            for row, sentence in enumerate(sentences):
                if depth < len(sentence):
                    reached[row] = nodes.setdefault((reached[row], sentence[depth]), levels[-1] + len(nodes))
            parents += [parent for parent, _ in nodes]
            pieces += [piece for _, piece in nodes]
            levels.append(len(parents))
        return cls(parents + reached, pieces + [END] * len(sentences), levels)

    def totals(self, scores: list[float]) -> list[float]:
        """Sum the nodes' `scores` along the path to each leaf."""
        sums = [0.0]
        for parent, score in zip(self.parents[1:], scores[1:], strict=True):
            sums.append(sums[parent] + score)
        return sums[self.levels[-1] :]


def score_shared(
    network: Network, lexicon: Lexicon, source: Sequence[int], sentences: Sequence[Sequence[int]]
) -> NDArray[np.float32]:
    given = torch.tensor([[*source, END]])
    on_device = given.to(network.embeddings.device)
    memory = network.encode(on_device, network.embed(on_device))
    scores = np.zeros(len(sentences), dtype=np.float32)
    for rows in groups(sentences, len(source)):
        scores[rows] = _score_trie(
            network, lexicon, given, memory, Trie.build([sentences[row] for row in rows])
        )
    return scores


def groups(sentences: Sequence[Sequence[int]], other_length: int) -> Iterator[list[int]]:
    """Rows in sorted order, so that like prefixes stay together, cut into groups of bounded size."""
    most = max(1, _MOST_CELLS // (max(map(len, sentences), default=0) + 8) // (other_length + 64))
    order = sorted(range(len(sentences)), key=lambda row: tuple(sentences[row]))
    return (order[start : start + most] for start in range(0, len(order), most))


def _score_trie(
    network: Network, lexicon: Lexicon, source: Tensor, memory: Memory, trie: Trie
) -> list[float]:
    device, inner = memory.states.device, trie.levels[-1]
    distinct, kinds = torch.tensor(trie.pieces).unique(return_inverse=True)
    translation, identical, aligned = lexicon.evidence(source, distinct[None]).to(device)
    distinct, kinds, parents = (
        distinct.to(device),
        kinds.to(device),
        torch.tensor(trie.parents, device=device),
    )

    # The decoder's input depends on the last piece alone, and a list has few distinct pieces.
    lstm = dict(network.decoder.named_parameters())
    inputs = network.decoder_input(memory, network.embed(distinct[None]), aligned)[0]
    inputs = linear(inputs, lstm["weight_ih_l0"], lstm["bias_ih_l0"] + lstm["bias_hh_l0"])
    inputs, links = inputs.index_select(0, kinds[:inner]), aligned[0].index_select(0, kinds[:inner])
    recurrent = lstm["weight_hh_l0"].T.contiguous()
    states, cells = inputs.new_zeros(2, inner, network.width)
    trace = inputs.new_zeros(inner, 2, source.shape[1])
    for start, stop in pairwise(trie.levels):
        above = parents[start:stop]
        gates = torch.addmm(inputs[start:stop], states.index_select(0, above), recurrent)
        admit, keep, _, emit = gates.sigmoid().chunk(4, dim=1)
        fresh = gates[:, 2 * network.width : 3 * network.width].contiguous().tanh()
        cells[start:stop] = cell = torch.addcmul(keep * cells.index_select(0, above), admit, fresh)
        states[start:stop] = emit * cell.tanh()
        trace[start:stop] = advance(trace.index_select(0, above), links[start:stop])

    predicted = network.predict(memory, states[None], trace[None])
    hidden, pointer, shares = (part[0].index_select(0, parents) for part in predicted)
    generated = network.softmax(hidden, distinct[kinds], network.embeddings)
    return trie.totals(mix(generated, pointer, shares, translation[0, kinds], identical[0, kinds]).tolist())
