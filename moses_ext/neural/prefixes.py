"""Scoring many translations of one source, with each distinct prefix computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import linear

from moses_ext.neural.corpus import Integers, padded
from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.network import Memory, Network, mix, trace_update
from moses_ext.neural.subwords import END

_MOST_CELLS = 1_000_000  # Target pieces times source pieces in one trie, which bounds memory.


@dataclass
class Trie:
    """Node 0 is the empty prefix. Inner nodes follow by depth, and then one END leaf per sentence."""

    parents: Integers
    pieces: Integers
    widths: list[int]  # The number of inner nodes at each depth.
    paths: Integers  # [depth, sentence]: each sentence's nodes, padded by 0.

    @classmethod
    def build(cls, sentences: Sequence[Sequence[int]]) -> "Trie":
        """A sentence shares nodes with the one before it, so sorted sentences share the most."""
        grid = np.pad(padded(sentences).numpy().T, ((1, 0), (0, 0)), constant_values=END)
        lengths, rows = np.array([len(sentence) for sentence in sentences]), np.arange(len(sentences))
        inside = np.arange(len(grid))[:, None] <= lengths
        new = np.logical_or.accumulate(np.diff(grid, axis=1, prepend=-1) != 0) & inside
        paths = new.cumsum().reshape(grid.shape) - 1
        parents = np.concatenate([[0], paths[:-1][new[1:]], paths[lengths, rows]])
        paths *= inside
        paths[-1] = new.sum() + rows
        return cls(parents, np.append(grid[new], np.full(len(rows), END)), new[:-1].sum(1).tolist(), paths)

    def totals(self, scores: NDArray[np.float32]) -> NDArray[np.float64]:
        """Sum the nodes' `scores` along the path to each leaf."""
        return (scores[self.paths] * (self.paths > 0)).sum(0, dtype=np.float64)


def score_shared(
    network: Network, lexicon: Lexicon, source: Sequence[int], sentences: Sequence[Sequence[int]]
) -> NDArray[np.float32]:
    given = torch.tensor([[*source, END]])
    on_device = given.to(network.embeddings.device)
    memory = network.encode(on_device, network.embed(on_device))
    scores = np.zeros(len(sentences), dtype=np.float32)
    for rows in groups(sentences, len(source)):
        trie = Trie.build([sentences[row] for row in rows])
        scores[rows] = _score_trie(network, lexicon, given, memory, trie)
    return scores


def groups(sentences: Sequence[Sequence[int]], other_length: int) -> Iterator[list[int]]:
    """Rows in sorted order, so that like prefixes stay together, cut into groups of bounded size."""
    most = max(1, _MOST_CELLS // (max(map(len, sentences), default=0) + 8) // (other_length + 64))
    order = sorted(range(len(sentences)), key=lambda row: tuple(sentences[row]))
    return (order[start : start + most] for start in range(0, len(order), most))


def _score_trie(network: Network, lexicon: Lexicon, source: Tensor, memory: Memory, trie: Trie) -> NDArray[np.float64]:
    device, inner = memory.states.device, sum(trie.widths)
    # The evidence and the decoder's input depend on the piece alone, and a list has few distinct pieces.
    distinct, kinds = map(torch.from_numpy, np.unique(trie.pieces, return_inverse=True))
    translation, identical, aligned = lexicon.evidence(source, distinct[None]).to(device)
    distinct, kinds, parents = (part.to(device) for part in (distinct, kinds, torch.from_numpy(trie.parents)))
    inputs = network.decoder_input(memory, network.embed(distinct[None]), aligned)[0]
    above = parents[:inner].split(trie.widths)
    states = _states(network.decoder, inputs, kinds[:inner], above)
    trace = _traces(aligned[0].index_select(0, kinds[:inner]), above)
    predicted = network.predict(memory, states[None], trace[None])
    hidden, pointer, gates = (part[0].index_select(0, parents) for part in predicted)
    generated = network.softmax(hidden, distinct[kinds], network.embeddings)
    evidence = (part[0].index_select(0, kinds) for part in (translation, identical))
    return trie.totals(mix(generated, pointer, gates, *evidence).cpu().numpy())


def _states(decoder: nn.LSTM, inputs: Tensor, kinds: Tensor, above: Sequence[Tensor]) -> Tensor:
    """Run `decoder` down the trie. Node i reads `inputs[kinds[i]]`; `above` holds each depth's parents."""
    weights, width = dict(decoder.named_parameters()), decoder.hidden_size
    inputs = linear(inputs, weights["weight_ih_l0"], weights["bias_ih_l0"] + weights["bias_hh_l0"])
    recurrent, gates = weights["weight_hh_l0"].T.contiguous(), inputs.index_select(0, kinds)
    states, cells = inputs.new_zeros(2, len(kinds), width)
    # Views are cut beforehand and written in place: at this size, each call costs as much as its sums.
    widths = [len(parents) for parents in above]
    levels = (part.split(widths) for part in (states, cells, gates, *gates.chunk(4, dim=1)))
    for parents, state, cell, level, admit, keep, candidate, emit in zip(above, *levels, strict=True):
        level.addmm_(states.index_select(0, parents), recurrent)
        fresh = candidate.clone().tanh_()
        level.sigmoid_()
        torch.addcmul(fresh.mul_(admit), keep, cells.index_select(0, parents), out=cell)
        torch.mul(emit, cell.tanh(), out=state)
    return states


def _traces(aligned: Tensor, above: Sequence[Tensor]) -> Tensor:
    traces, widths = aligned.new_zeros(len(aligned), 2, aligned.shape[1]), [len(parents) for parents in above]
    levels = (part.split(widths) for part in (traces, *trace_update(aligned)))
    for parents, trace, added, kept in zip(above, *levels, strict=True):
        torch.addcmul(added, kept, traces.index_select(0, parents), out=trace)
    return traces
