"""An LSTM encoder and decoder with attention, a lexicon and copying.

The decoder's recurrence never waits for attention, so one fused kernel runs a whole batch. What input
feeding would tell it, namely which source words it has just translated, comes from the lexicon instead.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from moses_ext.neural.lexicon import Evidence
from moses_ext.neural.softmax import AdaptiveSoftmax
from moses_ext.neural.subwords import END

_HEADS = 2
_KEY_WIDTH = 64
_JUMP = 3  # Attention has a bias for each step of up to this length from the last translated position.
_TINY = 1e-30


class Memory(NamedTuple):
    states: Tensor  # [batch, S, width]
    keys: Tensor  # [batch, heads, key width, S]
    feedback: Tensor  # [batch, S, width]
    padding: Tensor  # [batch, S], 0 or minus infinity


class Prediction(NamedTuple):
    hidden: Tensor  # [batch, T, width]
    pointer: Tensor  # [batch, T, S], the first head's attention
    gates: Tensor  # [batch, T, 3], log shares of the softmax, the lexicon and copying


def real_positions(pieces: Tensor) -> Tensor:
    """True up to and including each row's first END."""
    return pad(pieces[:, :-1] != END, (1, 0), value=True)


def trace_update(aligned: Tensor) -> tuple[Tensor, Tensor]:
    """A trace [n, 2, S] holds the source's coverage and the last aligned position.

    After a piece with the soft alignment `aligned` [n, S], it becomes `added + kept * trace`.
    """
    return aligned[:, None], pad(1 - aligned.sum(1, keepdim=True), (1, 0), value=1.0)[:, :, None]


def advance(trace: Tensor, aligned: Tensor) -> Tensor:
    """The `trace` after one more piece; see `trace_update`."""
    return torch.addcmul(*trace_update(aligned), trace)


def mix(generated: Tensor, pointer: Tensor, gates: Tensor, translation: Tensor, identical: Tensor) -> Tensor:
    """A piece's log probability from the softmax's, `generated`, and its evidence at the attended words."""
    pointed = (pointer * (gates[..., 1:2].exp() * translation + gates[..., 2:].exp() * identical)).sum(-1)
    return torch.logaddexp(gates[..., 0] + generated, (pointed + _TINY).log())


class Network(nn.Module):
    def __init__(self, size: int, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.width, self.dropout = width, dropout
        self.noise = torch.Generator()
        self.embeddings = nn.Parameter(torch.randn(size, width) * 0.5 * width**-0.5)
        self.rightward = nn.LSTM(width, width // 2, batch_first=True)
        self.leftward = nn.LSTM(width, width // 2, batch_first=True)
        self.memory_norm = nn.LayerNorm(width)
        self.keys = nn.Linear(width, _HEADS * _KEY_WIDTH, bias=False)
        self.feedback = nn.Linear(width, width, bias=False)
        self.decoder = nn.LSTM(width, width, batch_first=True)
        self.state_norm = nn.LayerNorm(width)
        self.queries = nn.Linear(width, _HEADS * _KEY_WIDTH)
        self.trace_weights = nn.Linear(width, _HEADS * (2 * _JUMP + 2))
        self.context = nn.Linear(_HEADS * width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.output_norm = nn.LayerNorm(width)
        self.gates = nn.Linear(width, 3)
        self.softmax = AdaptiveSoftmax(size, width)

    def inner_matrices(self) -> dict[str, Tensor]:
        """The weights that map one hidden vector to another."""
        outer = ("embeddings", "softmax", "gates", "trace_weights")
        return {
            name: weight for name, weight in self.named_parameters() if weight.ndim == 2 and not name.startswith(outer)
        }

    def _drop(self, values: Tensor) -> Tensor:
        """One mask per sentence (Gal and Ghahramani 2016): drawing one per position is slow on a CPU."""
        if not self.training:
            return values
        kept = torch.rand(len(values), 1, values.shape[2], generator=self.noise) >= self.dropout
        return values * (kept / (1 - self.dropout)).to(values.device)

    def embed(self, pieces: Tensor) -> Tensor:
        return nn.functional.embedding(pieces, self.embeddings) * (0.5 * self.width**0.5)

    def encode(self, source: Tensor, embedded: Tensor) -> Memory:
        """What the decoder reads of `source` [batch, S], whose embeddings are `embedded` [batch, S, width]."""
        batch, length = source.shape
        real = real_positions(source)
        embedded = self._drop(embedded)
        # Mirroring each row within its own length keeps the fused kernel, which packed sequences lose.
        mirror = (real.sum(1, keepdim=True) - 1 - torch.arange(length, device=source.device)) % length
        mirror = (mirror + length * torch.arange(batch, device=source.device)[:, None]).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(batch, length, -1)

        both = torch.cat([self.rightward(embedded)[0], mirrored(self.leftward(mirrored(embedded))[0])], dim=2)
        states = self._drop(self.memory_norm(both + 0.5 * embedded))
        keys = self.keys(states).view(batch, length, _HEADS, _KEY_WIDTH).permute(0, 2, 3, 1)
        return Memory(states, keys * _KEY_WIDTH**-0.5, self.feedback(states), real.float().log())

    def decoder_input(self, memory: Memory, embedded: Tensor, aligned: Tensor) -> Tensor:
        """The previous pieces, `embedded` [batch, T, width], plus the source states they are aligned to."""
        return torch.baddbmm(self._drop(embedded), aligned, memory.feedback)

    def predict(self, memory: Memory, states: Tensor, trace: Tensor) -> Prediction:
        """Attend from the decoder's `states` [batch, T, width], with `trace` [batch, T, 2, S]."""
        batch, steps, _, length = trace.shape
        states = self._drop(self.state_norm(states))
        jumps = pad(trace[:, :, 1], (_JUMP, _JUMP)).unfold(2, length, 1)
        cues = torch.cat([trace[:, :, :1].clamp(max=1), jumps], dim=2)
        bias = self.trace_weights(states).view(batch, steps, _HEADS, -1) @ cues
        queries = self.queries(states).view(batch, steps, _HEADS, _KEY_WIDTH).transpose(1, 2)
        attention = (bias + (queries @ memory.keys).transpose(1, 2) + memory.padding[:, None, None]).softmax(3)
        context = attention.reshape(batch, steps * _HEADS, length) @ memory.states
        hidden = states + self.context(context.view(batch, steps, -1))
        hidden = self._drop(self.output_norm(hidden + self.feed_forward(hidden)))
        return Prediction(hidden, attention[:, :, 0], self.gates(hidden).log_softmax(2))

    def forward(self, source: Tensor, target: Tensor, evidence: Evidence) -> tuple[Tensor, Tensor, Tensor]:
        """Log probabilities [batch, T], 0 at padding; the softmax's own; the pointer [batch, T, S]."""
        # One look-up for both sides, because each costs a dense gradient of the whole table.
        embedded = self.embed(torch.cat([source, pad(target[:, :-1], (1, 0), value=END)], dim=1))
        given, previous = embedded.split([source.shape[1], target.shape[1]], dim=1)
        memory = self.encode(source, given)
        aligned = pad(evidence.aligned[:, :-1], (0, 0, 1, 0))
        traces = [aligned.new_zeros(len(source), 2, source.shape[1])]
        for step in aligned.unbind(1)[1:]:
            traces.append(advance(traces[-1], step))
        states, _ = self.decoder(self.decoder_input(memory, previous, aligned))
        hidden, pointer, gates = self.predict(memory, states, torch.stack(traces, dim=1))
        generated = self.softmax(hidden.flatten(0, 1), target.flatten(), self.embeddings).view_as(target)
        mixed = mix(generated, pointer, gates, evidence.translation, evidence.identical)
        real = real_positions(target)
        return mixed * real, generated * real, pointer
