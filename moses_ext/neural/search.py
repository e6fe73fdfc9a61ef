"""Beam search for a batch of sentences, by one network or several together.

Each sentence has a lane for every weight of its guide. A lane is a beam search of its own; the lanes share the
encoded source and every matrix product.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

from moses_ext.neural.corpus import padded
from moses_ext.neural.examples import HISTORY, Excerpts
from moses_ext.neural.guides import Guides
from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.network import Memory, Network, Prediction, advance, example_pieces
from moses_ext.neural.subwords import END

_IMPOSSIBLE = -1e9
_TINY = 1e-30


class Path(NamedTuple):
    """A finished translation."""

    score: float
    """Per piece, with the guide's bonus."""
    pieces: list[int]
    links: Tensor
    """[pieces, S]: how strongly attention and lexicon together tie each piece to each source position."""


@dataclass
class _Lane:
    finished: list[Path] = field(default_factory=list)
    has_led: bool = False
    """Whether ending was once the best step. Before that, the finished paths may all be too short."""


class _Sources(NamedTuple):
    """What stays the same at every step."""

    pieces: Tensor  # [batch, S]
    translations: Tensor  # [batch, S, size]
    memories: list[Memory]
    guides: Guides
    limits: Tensor  # [batch], the most pieces
    numbers: Tensor  # [batch], the sentences' places in the first batch


class _Beams(NamedTuple):
    """All are [batch, R, ...], with R = lanes x beam."""

    scores: Tensor
    pieces: Tensor  # [..., HISTORY + length], opened by END
    links: Tensor  # [..., length, S]
    aligned: Tensor  # [..., S], of the last piece
    trace: Tensor  # [..., 2, S]
    states: Tensor  # [..., networks, 2, width]


def beam_search(
    networks: Sequence[Network],
    lexicon: Lexicon,
    sources: Sequence[Sequence[int]],
    excerpts: Excerpts | None,
    guides: Guides,
    guide_weights: Sequence[float],
    beam: int,
) -> list[list[list[Path]]]:
    """For each sentence and each of `guide_weights`, up to `beam` paths, best first."""
    device = networks[0].embeddings.device
    pieces = padded(sources)
    batch = _Sources(
        pieces.to(device),
        lexicon.translations(pieces).to(device),
        [network.encode(pieces.to(device), excerpts) for network in networks],
        guides.to(device),
        torch.tensor([3 * len(source) + 10 for source in sources], device=device),
        torch.arange(len(sources), device=device),
    )
    lanes = [[_Lane() for _ in guide_weights] for _ in sources]
    weights = torch.tensor(guide_weights, device=device).repeat_interleave(beam)
    beams = _first_beams(batch, len(guide_weights), beam, networks)
    while len(batch.numbers):
        scores, pointer, states = _next_scores(networks, batch, beams)
        batch.guides.add_bonus(scores, _history(beams), weights)
        is_open = _collect_ended(lanes, batch, beams, scores, beam)
        beams = _extended(beams._replace(states=states), scores, pointer, batch, lexicon, beam)
        if not is_open.all():
            batch, beams = _of_sentences(batch, is_open), _of_sentences(beams, is_open)
    return [[sorted(lane.finished, key=lambda path: -path.score)[:beam] for lane in own] for own in lanes]


def _first_beams(batch: _Sources, lanes: int, beam: int, networks: Sequence[Network]) -> _Beams:
    (size, length), rows = batch.pieces.shape, lanes * beam
    zeros = batch.translations.new_zeros
    scores = zeros(size, rows) + _IMPOSSIBLE
    scores[:, ::beam] = 0
    return _Beams(
        scores,
        batch.pieces.new_full((size, rows, HISTORY), END),
        zeros(size, rows, 0, length),
        zeros(size, rows, length),
        zeros(size, rows, 2, length),
        zeros(size, rows, len(networks), 2, networks[0].width),
    )


def _history(beams: _Beams) -> Tensor:
    return beams.pieces[:, :, -HISTORY:].flip(2)


def _next_scores(networks: Sequence[Network], batch: _Sources, beams: _Beams) -> tuple[Tensor, Tensor, Tensor]:
    """The networks' mean log probabilities [batch, R, size], their mean pointer, and their new states."""
    rows = beams.scores.shape
    log_probabilities, pointers, states = [], [], []
    for network, memory, state in zip(networks, batch.memories, beams.states.unbind(2), strict=True):
        inputs = network.decoder_input(memory, network.embed(beams.pieces[:, :, -1]), beams.aligned)
        output, cell = torch.lstm_cell(
            inputs.flatten(0, 1), state.flatten(0, 1).unbind(1), *network.decoder.parameters()
        )
        prediction = network.predict(memory, output.unflatten(0, rows), beams.trace, _history(beams))
        log_probabilities.append(_distribution(network, memory, prediction, batch).add_(_TINY).log_())
        pointers.append(prediction.pointer)
        states.append(torch.stack([output, cell], dim=1).unflatten(0, rows))
    return _mean(log_probabilities), _mean(pointers), torch.stack(states, dim=2)


def _mean(tensors: Sequence[Tensor]) -> Tensor:
    return torch.stack(list(tensors)).mean(0) if len(tensors) > 1 else tensors[0]


def _distribution(network: Network, memory: Memory, prediction: Prediction, batch: _Sources) -> Tensor:
    """[batch, R, size]: the probability of every piece, as `mix` gives it for one."""
    hidden, pointer, gates, example_pointer = prediction
    shares = gates.exp()
    probabilities = network.softmax.probabilities(hidden, network.embeddings, shares[..., :1])
    probabilities.baddbmm_(shares[..., 1:2] * pointer, batch.translations)
    copied = shares[..., 2:3] * pointer * (batch.pieces != END)[:, None]
    probabilities.scatter_add_(2, batch.pieces[:, None].expand_as(copied), copied)
    if memory.examples:
        followed = shares[..., 3:] * example_pointer
        probabilities.scatter_add_(2, example_pieces(memory)[:, None].expand_as(followed), followed)
    return probabilities


def _collect_ended(lanes: list[list[_Lane]], batch: _Sources, beams: _Beams, scores: Tensor, beam: int) -> Tensor:
    """Give the lanes the paths whose end scores as well as the beam's other steps. Returns which sentences go on."""
    length = beams.links.shape[2]
    ended = (beams.scores + scores[:, :, END]).unflatten(1, (-1, beam))
    going_on = (beams.scores + scores[:, :, END + 1 :].amax(2)).unflatten(1, (-1, beam))
    at_limit = batch.limits <= length
    is_taken = (ended >= going_on.amin(2, keepdim=True)) | at_limit[:, None, None]
    is_taken &= (ended > _IMPOSSIBLE / 2) & (length > 0)
    leads = ended >= going_on.amax(2, keepdim=True)
    numbers = batch.numbers.tolist()
    for sentence, number, place in is_taken.nonzero().tolist():
        lane, row = lanes[numbers[sentence]][number], number * beam + place
        score = float(ended[sentence, number, place]) / (length + 1)
        pieces, links = beams.pieces[sentence, row, HISTORY:].tolist(), beams.links[sentence, row].clone()
        lane.finished.append(Path(score, pieces, links))
        lane.has_led |= bool(leads[sentence, number, place])
    is_done = [all(lane.has_led and len(lane.finished) >= beam for lane in lanes[number]) for number in numbers]
    return ~(at_limit | at_limit.new_tensor(is_done))


def _extended(beams: _Beams, scores: Tensor, pointer: Tensor, batch: _Sources, lexicon: Lexicon, beam: int) -> _Beams:
    """Each lane's best steps other than ending."""
    scores[:, :, END] = _IMPOSSIBLE
    steps, step_pieces = scores.topk(min(beam, lexicon.size), dim=2)
    sentences, rows, width = steps.shape
    totals, best = (beams.scores[:, :, None] + steps).view(sentences, -1, beam * width).topk(beam, dim=2)
    lane_starts = torch.arange(0, rows, beam, device=scores.device)[:, None]
    parents = (lane_starts + best // width).flatten(1)
    pieces = step_pieces.view(sentences, -1, beam * width).gather(2, best).flatten(1)
    chosen = torch.arange(sentences, device=scores.device)[:, None], parents
    aligned = lexicon.evidence(batch.pieces.cpu(), pieces.cpu()).aligned.to(scores.device)
    return _Beams(
        totals.flatten(1),
        torch.cat([beams.pieces[chosen], pieces[:, :, None]], dim=2),
        torch.cat([beams.links[chosen], (pointer[chosen] * aligned)[:, :, None]], dim=2),
        aligned,
        advance(beams.trace[chosen].flatten(0, 1), aligned.flatten(0, 1)).unflatten(0, (sentences, rows)),
        beams.states[chosen],
    )


def _of_sentences(value: Any, is_kept: Tensor) -> Any:
    """`value`, a tensor with a row per sentence or a record or list of such, with only some of the rows."""
    if isinstance(value, Tensor):
        return value[is_kept]
    if isinstance(value, list):
        return [_of_sentences(part, is_kept) for part in value]
    return value and type(value)(*(_of_sentences(part, is_kept) for part in value))
