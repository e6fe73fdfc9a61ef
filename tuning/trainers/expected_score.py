"""Trains a network for the expected corpus score, starting from a ranking that is already known."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import Tensor

from tuning.inputs import Inputs
from tuning.pool import Lists
from tuning.runtime import Track, one_torch_thread, untracked
from tuning.scorer import DenseNetwork
from tuning.settings import TuningSettings
from tuning.trainers.masks import connection_mask, visible
from tuning.trainers.networks import Network, Scaling
from tuning.trainers.optimisers import Adam

_STEPS, _FEWEST_STEPS = 300, 40
_FEWEST_PASSES, _MOST_PASSES = 8, 40
_WARM_SHARE = 0.3
_BATCH_LISTS = 32
_RATE = 0.03
_DECAY = 0.1
_START_SHARPNESS = 1.0
_LENGTH_SOFTNESS = 0.02
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Trained:
    """A network, and for each row of the latest run a score from a member that did not train on it."""

    network: DenseNetwork
    held_out_scores: np.ndarray


def train_expected_score(
    runs: Sequence[Lists],
    inputs: Inputs,
    base: DenseNetwork,
    training: np.ndarray,
    settings: TuningSettings,
    track: Track = untracked,
) -> Trained:
    """Learn what to add to `base`. `training` is bool[members, sentences].

    A step raises the expected gain of a batch of lists, where an entry's gain is the first-order change
    that it makes to the log score of the whole set. That objective settles on the first good region it
    meets, so the early steps instead fit the softmax of all gains by cross-entropy.
    """
    rng = np.random.default_rng(settings.seed)
    latest, members = runs[-1], len(training)
    lists = Lists.concatenate(runs)
    base = base.times(_START_SHARPNESS / latest.scale_of(base.score(latest.inputs)))
    shares = _list_shares(training, len(runs), settings.earlier_weight)
    steps = _step_count(int(training[0].sum()))

    with one_torch_thread():
        scaling = Scaling.of(inputs, latest, lists.deviations(lists.inputs))
        network = Network(connection_mask(inputs, settings), visible(inputs, settings), scaling, rng, members)
        scaled = scaling(lists.inputs)
        base_scores = torch.from_numpy(lists.centred(base.score(lists.inputs)).astype(np.float32))
        corpus = _ExpectedCorpus(lists, base_scores.numpy(), shares, len(latest))
        batches = np.stack([_batches(member_shares, steps, rng) for member_shares in shares], axis=1)
        optimiser = Adam(network.parameters(), _DECAY)
        for step, batch in enumerate(track(batches, "Training the scorer")):
            rows, padding = _padded_rows(lists, batch)
            scores = network(scaled.index_select(0, rows).view(members, -1, inputs.width))
            scores = (scores.ravel() + base_scores.index_select(0, rows)).view(padding.shape)
            log_posteriors = _log_softmax(scores, padding)
            gains = corpus.update(batch, rows, log_posteriors.detach().exp()).masked_fill(padding, 0)
            if step < _WARM_SHARE * steps:
                spread = gains.square().sum().div((~padding).sum()).sqrt() + 1e-9
                reward = _log_softmax(gains / spread, padding).exp() * log_posteriors * spread
            else:
                reward = log_posteriors.exp() * gains
            optimiser.step(-reward.sum() / _BATCH_LISTS, _RATE * min(1, 2 - 2 * step / steps))

        added = _held_out_scores(network, scaled[-len(latest.inputs) :], latest, training)
        return Trained(network.export().plus(base), added + base.score(latest.inputs))


class _ExpectedCorpus:
    """The statistics that each member last expected of each list; their weighted sum stands for the corpus."""

    def __init__(self, lists: Lists, scores: np.ndarray, shares: np.ndarray, sentences: int) -> None:
        self._metric, self._shares, self._sentences = lists.metric, shares, sentences
        self._statistics = torch.from_numpy(lists.statistics)
        self._expected = np.tile(lists.expected_statistics(scores), (len(shares), 1, 1))
        self._mean_length = max(float(lists.metric.reference_lengths(lists.statistics[lists.starts]).mean()), 1.0)

    def update(self, batch: np.ndarray, rows: Tensor, posteriors: Tensor) -> Tensor:
        """Take in a batch's posteriors, [members, lists, entries], and give the gains of its entries."""
        statistics = self._statistics.index_select(0, rows).view(*posteriors.shape, -1)
        expected = posteriors[..., None, :] @ statistics
        self._expected[np.arange(len(batch))[:, None], batch] = expected[..., 0, :].numpy()
        corpus = (self._shares[:, None] @ self._expected) * self._sentences
        _, slopes = self._metric.smooth_log_score(corpus, _LENGTH_SOFTNESS)
        # Times the set's words, so that gains are of one size for any set.
        gain_per_count = torch.from_numpy(slopes[..., None] * self._sentences * self._mean_length).float()
        return ((statistics - expected) @ gain_per_count)[..., 0]


def _list_shares(training: np.ndarray, runs: int, earlier_weight: float) -> np.ndarray:
    """[members, runs x sentences]: each list's share of a member's training."""
    run_weights = [earlier_weight / (runs - 1) for _ in range(runs - 1)]
    run_weights.append(1 - earlier_weight)
    shares = np.hstack([np.where(training, float(weight), 0.0) for weight in run_weights])
    return shares / shares.sum(axis=1, keepdims=True)


def _step_count(sentences: int) -> int:
    steps_per_pass = sentences / _BATCH_LISTS
    steps = np.clip(_STEPS, _FEWEST_PASSES * steps_per_pass, _MOST_PASSES * steps_per_pass)
    return max(int(steps), _FEWEST_STEPS)


def _padded_rows(lists: Lists, batch: np.ndarray) -> tuple[Tensor, Tensor]:
    """The rows of the lists batch[members, lists], flat; and bool[members, lists, longest], true past a list's end."""
    places = np.arange(lists.sizes[batch].max())
    padding = torch.from_numpy(places >= lists.sizes[batch][..., None])
    rows = torch.from_numpy(lists.starts[batch][..., None] + places)
    return rows.masked_fill_(padding, 0).ravel(), padding


def _held_out_scores(network: Network, scaled: Tensor, lists: Lists, training: np.ndarray) -> np.ndarray:
    """Each row's mean score from the members that did not train on its sentence; from all, if all did."""
    with torch.no_grad():
        blocks = [network(block.expand(len(training), -1, -1)) for block in scaled.split(_ROWS_AT_ONCE)]
    scoring = ~training | training.all(axis=0)
    weights = scoring / scoring.sum(axis=0)
    return (torch.cat(blocks, dim=1).numpy() * weights[:, lists.list_ids]).sum(axis=0)


def _log_softmax(scores: Tensor, padding: Tensor) -> Tensor:
    scores = scores.masked_fill(padding, -torch.inf)
    # The floor keeps clear of subnormal floats, which are many times slower.
    return (scores - scores.detach().amax(dim=-1, keepdim=True)).clamp(min=-30).log_softmax(dim=-1)


def _batches(shares: np.ndarray, steps: int, rng: np.random.Generator) -> np.ndarray:
    """int[steps, batch]: lists in proportion to `shares`, in shuffled passes that repeat few."""
    size = np.count_nonzero(shares >= shares.max() / 2)
    edges, needed = np.cumsum(shares), steps * _BATCH_LISTS
    passes = []
    for _ in range(ceil(needed / size)):
        evenly_spaced = (np.arange(size) + rng.uniform(0.001, 0.999)) / size
        passes.append(rng.permutation(np.searchsorted(edges, evenly_spaced)))
    return np.concatenate(passes)[:needed].reshape(steps, _BATCH_LISTS)
