"""Scoring many translations of one source, with each distinct prefix computed once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import linear

from moses_ext.neural.corpus import Integers, padded
from moses_ext.neural.examples import HISTORY, Excerpts
from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.network import Memory, Network, Prediction, example_pieces, mix, trace_update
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
        lengths = np.array([len(sentence) for sentence in sentences])
        rows = np.arange(len(sentences))
        inside = np.arange(len(grid))[:, None] <= lengths
        new = np.logical_or.accumulate(np.diff(grid, axis=1, prepend=-1) != 0) & inside
        paths = new.cumsum().reshape(grid.shape) - 1
        parents = np.concatenate([[0], paths[:-1][new[1:]], paths[lengths, rows]])
        paths *= inside
        paths[-1] = new.sum() + rows
        pieces = np.append(grid[new], np.full(len(rows), END))
        widths = new[:-1].sum(1).tolist()
        return cls(parents, pieces, widths, paths)

    def histories(self) -> Integers:
        """[inner nodes, HISTORY]: the pieces that end in each node, nearest first."""
        nodes = [np.arange(sum(self.widths))]
        while len(nodes) < HISTORY:
            nodes.append(self.parents[nodes[-1]])
        return self.pieces[np.column_stack(nodes)]

    def totals(self, scores: NDArray[np.float32]) -> NDArray[np.float64]:
        """Sum the nodes' `scores` along the path to each leaf."""
        return (scores[self.paths] * (self.paths > 0)).sum(0, dtype=np.float64)


def score_shared(
    networks: Sequence[Network],
    lexicon: Lexicon,
    source: Sequence[int],
    excerpts: Excerpts | None,
    sentences: Sequence[Sequence[int]],
) -> NDArray[np.float32]:
    """Each sentence's log probability given `source`, as the mean of the networks'. All are given as pieces."""
    given = torch.tensor([[*source, END]])
    memories = [network.encode(given.to(network.embeddings.device), excerpts) for network in networks]
    scores = np.zeros(len(sentences), dtype=np.float32)
    for rows in groups(sentences, len(source) + example_pieces(memories[0]).shape[1]):
        trie = Trie.build([sentences[row] for row in rows])
        for network, memory in zip(networks, memories, strict=True):
            scores[rows] += _score_trie(network, lexicon, given, memory, trie)
    return scores / np.float32(len(networks))


def groups(sentences: Sequence[Sequence[int]], other_length: int) -> Iterator[list[int]]:
    """Rows in sorted order, so that like prefixes stay together, cut into groups of bounded size."""
    longest = max(map(len, sentences), default=0)
    most = max(1, _MOST_CELLS // (longest + 8) // (other_length + 64))
    order = sorted(range(len(sentences)), key=lambda row: tuple(sentences[row]))
    return (order[start : start + most] for start in range(0, len(order), most))


def _score_trie(network: Network, lexicon: Lexicon, source: Tensor, memory: Memory, trie: Trie) -> NDArray[np.float64]:
    device = memory.states.device
    inner = sum(trie.widths)
    # The evidence and the decoder's input depend on the piece alone, and a list has few distinct pieces.
    distinct, piece_rows = map(torch.from_numpy, np.unique(trie.pieces, return_inverse=True))
    translation, identical, aligned = lexicon.evidence(source, distinct[None]).to(device)
    distinct, piece_rows, parents = (part.to(device) for part in (distinct, piece_rows, torch.from_numpy(trie.parents)))
    inputs = network.decoder_input(memory, network.embed(distinct[None]), aligned)[0]
    parents_by_depth = parents[:inner].split(trie.widths)
    states = _states(network.decoder, inputs, piece_rows[:inner], parents_by_depth)
    trace = _traces(aligned[0].index_select(0, piece_rows[:inner]), parents_by_depth)
    history = torch.from_numpy(trie.histories()).to(device)
    by_inner_node = network.predict(memory, states[None], trace[None], history[None])
    prediction = Prediction(*(part[0].index_select(0, parents) for part in by_inner_node))
    pieces = distinct[piece_rows]
    generated = network.softmax(prediction.hidden, pieces, network.embeddings)
    translation, identical = (part[0].index_select(0, piece_rows) for part in (translation, identical))
    in_examples = pieces[:, None] == example_pieces(memory)
    return trie.totals(mix(generated, prediction, translation, identical, in_examples).cpu().numpy())


def _states(decoder: nn.LSTM, inputs: Tensor, piece_rows: Tensor, parents_by_depth: Sequence[Tensor]) -> Tensor:
    """Run `decoder` down the trie, where node i reads `inputs[piece_rows[i]]`. Returns [inner nodes, width]."""
    weights, width = dict(decoder.named_parameters()), decoder.hidden_size
    inputs = linear(inputs, weights["weight_ih_l0"], weights["bias_ih_l0"] + weights["bias_hh_l0"])
    recurrent = weights["weight_hh_l0"].T.contiguous()
    gates = inputs.index_select(0, piece_rows)
    states, cells = inputs.new_zeros(2, len(piece_rows), width)
    # Views are cut beforehand and written in place: at this size, each call costs as much as its sums.
    widths = [len(parents) for parents in parents_by_depth]
    levels = (part.split(widths) for part in (states, cells, gates, *gates.chunk(4, dim=1)))
    for parents, *level_views in zip(parents_by_depth, *levels, strict=True):
        state, cell, level, input_gate, forget_gate, candidate, output_gate = level_views
        level.addmm_(states.index_select(0, parents), recurrent)
        fresh = candidate.clone().tanh_()
        level.sigmoid_()
        torch.addcmul(fresh.mul_(input_gate), forget_gate, cells.index_select(0, parents), out=cell)
        torch.mul(output_gate, cell.tanh(), out=state)
    return states


def _traces(aligned: Tensor, parents_by_depth: Sequence[Tensor]) -> Tensor:
    traces = aligned.new_zeros(len(aligned), 2, aligned.shape[1])
    widths = [len(parents) for parents in parents_by_depth]
    levels = (part.split(widths) for part in (traces, *trace_update(aligned)))
    for parents, trace, added, kept in zip(parents_by_depth, *levels, strict=True):
        torch.addcmul(added, kept, traces.index_select(0, parents), out=trace)
    return traces
