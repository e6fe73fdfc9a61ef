"""The part of the network that attends to the examples.

They are not encoded, which would cost several times the rest. A piece is known by what it translates in the input,
and by whether it follows the same pieces as the translation so far ends in.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from moses_ext.neural.examples import HISTORY, KINDS, Excerpts

_KEY_WIDTH = 64
# A piece's cues: one, two and three pieces agree; its origin is attended to, and is covered; its example is similar.
_FIRST_WEIGHTS = (2.0, 1.0, 1.0, 2.0, -1.0, 2.0)
_CUES = len(_FIRST_WEIGHTS)


class ExampleMemory(NamedTuple):
    keys: Tensor  # [batch, key width, E]
    values: Tensor  # [batch, E, width + key width]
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
        self.piece_keys = nn.Linear(width, _KEY_WIDTH, bias=False)
        self.origin_keys = nn.Linear(width, _KEY_WIDTH, bias=False)
        self.kind_keys = nn.Parameter(torch.zeros(KINDS, _KEY_WIDTH))
        self.closeness_keys = nn.Linear(2, _KEY_WIDTH)
        self.queries = nn.Linear(width, _KEY_WIDTH)
        self.cue_weights = nn.Linear(width, _CUES)
        self.content = nn.Linear(width + _KEY_WIDTH, width)
        self.trust = nn.Linear(_CUES + 1, width)
        self.gate_bias = nn.Linear(_CUES + 1, gates)
        with torch.no_grad():
            self.cue_weights.weight.mul_(0.1)
            self.cue_weights.bias.copy_(torch.tensor(_FIRST_WEIGHTS))

    def remember(self, excerpts: Excerpts, embedded: Tensor, source_states: Tensor) -> ExampleMemory:
        """`embedded` [batch, E, width] are the excerpts' pieces."""
        positions = torch.arange(source_states.shape[1], device=embedded.device)
        origins = (excerpts.origins[:, None] == positions[:, None]).float()
        keys = (
            self.piece_keys(embedded)
            + origins.transpose(1, 2) @ self.origin_keys(source_states)
            + embedding(excerpts.kinds, self.kind_keys)
            + self.closeness_keys(excerpts.closeness)
        )
        values = torch.cat([embedded, keys], dim=2)
        return ExampleMemory(keys.transpose(1, 2) * _KEY_WIDTH**-0.5, values, origins, excerpts)

    def forward(
        self, memory: ExampleMemory, states: Tensor, hidden: Tensor, history: Tensor, pointer: Tensor, coverage: Tensor
    ) -> Reading:
        """`states` and `hidden` are the decoder's, before and after it has attended to the source.

        `history` [batch, T, HISTORY] has the last pieces, nearest first. `pointer` and `coverage` are [batch, T, S].
        """
        excerpts = memory.excerpts
        agreements = [history[:, :, 0, None] == excerpts.before[:, None, :, 0]]
        for back in range(1, HISTORY):
            agreements.append(agreements[-1] & (history[:, :, back, None] == excerpts.before[:, None, :, back]))
        similarity = excerpts.closeness[:, None, :, 0].expand_as(agreements[0])
        cues = torch.stack(
            [*map(Tensor.float, agreements), pointer @ memory.origins, coverage @ memory.origins, similarity], dim=2
        )
        bias = (self.cue_weights(states)[:, :, None] @ cues)[:, :, 0]
        attention = (bias + self.queries(hidden) @ memory.keys + excerpts.padding[:, None]).softmax(2)
        sharpness = attention.square().sum(2, keepdim=True)
        fit = torch.cat([(cues @ attention[..., None])[..., 0], sharpness], dim=2)
        return Reading(attention, self.content(attention @ memory.values), self.trust(fit), self.gate_bias(fit))
