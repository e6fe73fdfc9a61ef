"""The part of the network that attends to the examples.

They are not encoded, which would cost several times the rest. A piece is known by what it translates in the input,
and by whether it follows the same pieces as the translation so far ends in.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear, one_hot

from moses_ext.neural.examples import HISTORY, KINDS, Excerpts
from moses_ext.neural.products import Linear

_KEY_WIDTH = 64
# A piece's cues: one, two and three pieces agree; its origin is attended to, and is covered; its example is similar.
_FIRST_WEIGHTS = (2.0, 1.0, 1.0, 2.0, -1.0, 2.0)
_CUES = len(_FIRST_WEIGHTS)


class ExampleMemory(NamedTuple):
    keys: Tensor  # [batch, E, key width]
    embedded: Tensor  # [batch, E, width]
    origins: Tensor  # [batch, S, E], 1 where a piece translates that position of the input
    excerpts: Excerpts


class Reading(NamedTuple):
    attention: Tensor  # [batch, T, E]
    content: Tensor  # [batch, T, width]: what the attended pieces are
    trust: Tensor  # [batch, T, width]: how well they fit
    gate_bias: Tensor  # [batch, T, gates]


class ExampleReader(nn.Module):
    OUTER = ("kind_keys", "closeness_keys", "cue_weights", "trust", "gate_bias")
    """The weights that do not map one hidden vector to another."""

    def __init__(self, width: int, gates: int) -> None:
        super().__init__()
        self.piece_keys = Linear(width, _KEY_WIDTH, bias=False)
        self.origin_keys = Linear(width, _KEY_WIDTH, bias=False)
        self.kind_keys = nn.Parameter(torch.zeros(KINDS, _KEY_WIDTH))
        self.closeness_keys = Linear(2, _KEY_WIDTH)
        self.queries = Linear(width, _KEY_WIDTH)
        self.cue_weights = Linear(width, _CUES)
        self.content = Linear(width + _KEY_WIDTH, width)
        self.trust = Linear(_CUES + 1, width)
        self.gate_bias = Linear(_CUES + 1, gates)
        with torch.no_grad():
            self.cue_weights.weight.mul_(0.1)
            self.cue_weights.bias.copy_(torch.tensor(_FIRST_WEIGHTS))

    def remember(self, excerpts: Excerpts, table: Tensor, rows: Tensor, source_states: Tensor) -> ExampleMemory:
        """The excerpts' pieces are embedded in the `rows` [batch, E] of `table`."""
        positions = torch.arange(source_states.shape[1], device=table.device)
        origins = (excerpts.origins[:, None] == positions[:, None]).float()
        facts = torch.cat([one_hot(excerpts.kinds, KINDS), excerpts.closeness], dim=2)
        fact_keys = torch.cat([self.kind_keys.T, self.closeness_keys.weight], dim=1)
        keys = embedding(rows, self.piece_keys(table) + self.closeness_keys.bias) + linear(facts, fact_keys)
        keys = torch.baddbmm(keys, origins.transpose(1, 2), self.origin_keys(source_states))
        return ExampleMemory(keys, embedding(rows, table), origins, excerpts)

    def forward(
        self,
        memory: ExampleMemory,
        states: Tensor,
        hidden: Tensor,
        history: Tensor,
        pointer: Tensor,
        coverage: Tensor,
        drop: Callable[[Tensor], Tensor],
    ) -> Reading:
        """`states` and `hidden` are the decoder's, before and after it has attended to the source.

        `history` [batch, T, HISTORY] has the last pieces, nearest first. `pointer` and `coverage` are [batch, T, S].
        """
        excerpts = memory.excerpts
        agreements = [history[:, :, 0, None] == excerpts.before[:, None, :, 0]]
        for back in range(1, HISTORY):
            agreements.append(agreements[-1] & (history[:, :, back, None] == excerpts.before[:, None, :, back]))
        similarity = excerpts.closeness[:, None, :, 0]
        cues = [*map(Tensor.float, agreements), pointer @ memory.origins, coverage @ memory.origins, similarity]
        queries = self.queries(hidden) * _KEY_WIDTH**-0.5
        scores = torch.baddbmm(excerpts.padding[:, None], queries, memory.keys.transpose(1, 2))
        for cue, weight in zip(cues, self.cue_weights(states).split(1, dim=2), strict=True):
            scores = scores.addcmul_(cue, weight)
        attention = scores.softmax(2)
        # Attention times itself tells how sharp it is.
        fit = torch.stack([(attention * cue).sum(2) for cue in (*cues, attention)], dim=2)
        attended = torch.cat([drop(attention @ memory.embedded), attention @ memory.keys], dim=2)
        return Reading(attention, self.content(attended), self.trust(fit), self.gate_bias(fit))
