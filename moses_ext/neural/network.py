"""An LSTM encoder and decoder with attention, a lexicon, copying, and the translations of similar sentences.

The decoder's recurrence never waits for attention, so it runs for a whole batch at once. What input
feeding would tell it, namely which source words it has just translated, comes from the lexicon instead.

This is for training. `native/neural/` runs a trained network, and must follow any change here.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

from moses_ext.neural.example_reader import ExampleMemory, ExampleReader
from moses_ext.neural.examples import HISTORY, Excerpts
from moses_ext.neural.lexicon import Evidence
from moses_ext.neural.products import Linear
from moses_ext.neural.recurrence import run_lstm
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
    examples: ExampleMemory | None = None


class Prediction(NamedTuple):
    hidden: Tensor  # [batch, T, width]
    pointer: Tensor  # [batch, T, S], the first head's attention
    gates: Tensor  # [batch, T, 3 or 4], log shares of the softmax, the lexicon, copying and any examples
    example_pointer: Tensor  # [batch, T, E]; E is 0 without examples


class Scores(NamedTuple):
    """Of a batch's target pieces. Log probabilities are 0 at padding."""

    mixed: Tensor  # [batch, T]
    generated: Tensor  # [batch, T], by the softmax alone
    prediction: Prediction
    choices: list[Tensor]  # as the softmax gives them


def real_positions(pieces: Tensor) -> Tensor:
    """True up to and including each row's first END."""
    return pad(pieces[:, :-1] != END, (1, 0), value=True)


def advance(trace: Tensor, aligned: Tensor) -> Tensor:
    """A `trace` [n, 2, S] of the source's coverage and the last aligned position, after one more piece.

    `aligned` [n, S] is that piece's soft alignment.
    """
    kept = pad(1 - aligned.sum(1, keepdim=True), (1, 0), value=1.0)[:, :, None]
    return torch.addcmul(aligned[:, None], kept, trace)


def mix(
    generated: Tensor, prediction: Prediction, translation: Tensor, identical: Tensor, in_examples: Tensor
) -> Tensor:
    """A piece's log probability from the softmax's, `generated`, and its evidence where attention points.

    `in_examples` [..., E] is true where the examples have that piece.
    """
    _, pointer, gates, example_pointer = prediction
    shares = gates.exp()
    pointed = (pointer * (shares[..., 1:2] * translation + shares[..., 2:3] * identical)).sum(-1)
    if in_examples.shape[-1]:
        pointed = pointed + shares[..., 3] * (example_pointer * in_examples).sum(-1)
    return torch.logaddexp(gates[..., 0] + generated, (pointed + _TINY).log())


class Network(nn.Module):
    def __init__(self, size: int, width: int, dropout: float = 0.0, reads_examples: bool = False) -> None:
        super().__init__()
        self.width, self.dropout = width, dropout
        self.noise = torch.Generator()
        self.embeddings = nn.Parameter(torch.randn(size, width) * 0.5 * width**-0.5)
        self.rightward = nn.LSTM(width, width // 2, batch_first=True)
        self.leftward = nn.LSTM(width, width // 2, batch_first=True)
        self.memory_norm = nn.LayerNorm(width)
        self.keys = Linear(width, _HEADS * _KEY_WIDTH, bias=False)
        self.feedback = Linear(width, width, bias=False)
        self.decoder = nn.LSTM(width, width, batch_first=True)
        self.state_norm = nn.LayerNorm(width)
        self.queries = Linear(width, _HEADS * _KEY_WIDTH)
        self.trace_weights = Linear(width, _HEADS * (2 * _JUMP + 2))
        self.context = Linear(_HEADS * width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), Linear(width, 2 * width), nn.ReLU(), Linear(2 * width, width)
        )
        self.output_norm = nn.LayerNorm(width)
        self.gates = Linear(width, 4 if reads_examples else 3)
        self.softmax = AdaptiveSoftmax(size, width)
        self.reader = ExampleReader(width, self.gates.out_features) if reads_examples else None

    def inner_matrices(self) -> dict[str, Tensor]:
        """The weights that map one hidden vector to another."""
        outer = ("embeddings", "softmax", "gates", "trace_weights", *(f"reader.{name}" for name in ExampleReader.OUTER))
        return {
            name: weight for name, weight in self.named_parameters() if weight.ndim == 2 and not name.startswith(outer)
        }

    def _drop(self, values: Tensor) -> Tensor:
        """One mask per sentence (Gal and Ghahramani 2016): drawing one per position is slow on a CPU."""
        if not self.training:
            return values
        kept = torch.rand(len(values), 1, values.shape[2], generator=self.noise) >= self.dropout
        return values * (kept / (1 - self.dropout)).to(values.device)

    def _distinct(self, *groups: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
        """The embeddings of the pieces in `groups`, and for each group [batch, n] its rows among them.

        Every look-up costs a dense gradient of its table, so it pays to make that table small.
        """
        pieces, rows = torch.cat(groups, dim=1).unique(return_inverse=True)
        table = embedding(pieces, self.embeddings) * (0.5 * self.width**0.5)
        return table, rows.split([group.shape[1] for group in groups], dim=1)

    def _encode(self, source: Tensor, embedded: Tensor) -> Memory:
        batch, length = source.shape
        real = real_positions(source)
        embedded = self._drop(embedded)
        # Mirroring each row within its own length keeps the batch whole, unlike packed sequences.
        mirror = (real.sum(1, keepdim=True) - 1 - torch.arange(length, device=source.device)) % length
        mirror = (mirror + length * torch.arange(batch, device=source.device)[:, None]).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(batch, length, -1)

        leftward = mirrored(run_lstm(self.leftward, mirrored(embedded)))
        both = torch.cat([run_lstm(self.rightward, embedded), leftward], dim=2)
        states = self._drop(self.memory_norm(both.add(embedded, alpha=0.5)))
        keys = self.keys(states).view(batch, length, _HEADS, _KEY_WIDTH).permute(0, 2, 3, 1)
        return Memory(states, keys * _KEY_WIDTH**-0.5, self.feedback(states), real.float().log())

    def decoder_input(self, memory: Memory, embedded: Tensor, aligned: Tensor) -> Tensor:
        """The previous pieces, `embedded` [batch, T, width], plus the source states they are aligned to."""
        return torch.baddbmm(self._drop(embedded), aligned, memory.feedback)

    def predict(self, memory: Memory, states: Tensor, trace: Tensor, history: Tensor) -> Prediction:
        """Attend from the decoder's `states` [batch, T, width], with `trace` [batch, T, 2, S].

        `history` [batch, T, HISTORY] has the last pieces, nearest first.
        """
        batch, steps, _, length = trace.shape
        states = self._drop(self.state_norm(states))
        jumps = pad(trace[:, :, 1], (_JUMP, _JUMP)).unfold(2, length, 1)
        coverage = trace[:, :, 0].clamp(max=1)
        cues = torch.cat([coverage[:, :, None], jumps], dim=2)
        bias = self.trace_weights(states).view(batch, steps, _HEADS, -1) @ cues
        queries = self.queries(states).view(batch, steps, _HEADS, _KEY_WIDTH).transpose(1, 2)
        attention = (bias + (queries @ memory.keys).transpose(1, 2) + memory.padding[:, None, None]).softmax(3)
        context = attention.reshape(batch, steps * _HEADS, length) @ memory.states
        hidden = states + self.context(context.view(batch, steps, -1))
        pointer = attention[:, :, 0]
        example_pointer, gate_bias = pointer[:, :, :0], hidden.new_zeros(())
        if self.reader and memory.examples:
            reading = self.reader(memory.examples, states, hidden, history, pointer, coverage, self._drop)
            hidden = hidden + self._drop(reading.content) + reading.trust
            example_pointer, gate_bias = reading.attention, reading.gate_bias
        hidden = self._drop(self.output_norm(hidden + self.feed_forward(hidden)))
        return Prediction(hidden, pointer, (self.gates(hidden) + gate_bias).log_softmax(2), example_pointer)

    def forward(self, source: Tensor, target: Tensor, evidence: Evidence, excerpts: Excerpts | None = None) -> Scores:
        history = pad(target, (HISTORY, 0), value=END).unfold(1, HISTORY, 1)[:, :-1].flip(2)
        example_pieces = excerpts.pieces if excerpts else source[:, :0]
        table, (source_rows, previous_rows, example_rows) = self._distinct(source, history[:, :, 0], example_pieces)
        memory = self._encode(source, embedding(source_rows, table))
        if self.reader and excerpts:
            memory = memory._replace(examples=self.reader.remember(excerpts, table, example_rows, memory.states))
        aligned = pad(evidence.aligned[:, :-1], (0, 0, 1, 0))
        traces = [aligned.new_zeros(len(source), 2, source.shape[1])]
        for step in aligned.unbind(1)[1:]:
            traces.append(advance(traces[-1], step))
        states = run_lstm(self.decoder, self.decoder_input(memory, embedding(previous_rows, table), aligned))
        prediction = self.predict(memory, states, torch.stack(traces, dim=1), history)
        generated, choices = self.softmax(prediction.hidden.flatten(0, 1), target.flatten(), self.embeddings)
        generated = generated.view_as(target)
        in_examples = target[:, :, None] == example_pieces[:, None]
        mixed = mix(generated, prediction, evidence.translation, evidence.identical, in_examples)
        real = real_positions(target)
        return Scores(mixed * real, generated * real, prediction, choices)
