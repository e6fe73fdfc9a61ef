"""Trains a network for expected corpus BLEU, starting from a ranking that is already known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from tuning.bleu import smooth_log_bleu
from tuning.inputs import Inputs
from tuning.masks import connection_mask, visible
from tuning.networks import Network, Scaling
from tuning.optimisers import Adam
from tuning.pool import Lists
from tuning.runtime import Track, one_torch_thread, untracked
from tuning.scorer import DenseNetwork
from tuning.settings import TuningSettings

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


def train_expected_bleu(
    runs: Sequence[Lists],
    inputs: Inputs,
    base: np.ndarray,
    training: np.ndarray,
    settings: TuningSettings,
    track: Track = untracked,
) -> Trained:
    """Learn what to add to the linear weights `base`. `training` is bool[members, sentences].

    A step raises the expected BLEU gain of a batch of lists, where an entry's gain is the first-order
    change that it makes to the log BLEU of the whole set. That objective settles on the first good
    region it meets, so the early steps instead fit the softmax of all gains by cross-entropy.
    """
    rng = np.random.default_rng(settings.seed)
    latest, members = runs[-1], len(training)
    lists = Lists.join(runs)
    base = base * _START_SHARPNESS / (latest.deviation(latest.inputs @ base) or 1.0)
    earlier = [settings.earlier_weight / max(len(runs) - 1, 1)] * (len(runs) - 1)
    shares = np.hstack([training * share for share in [*earlier, 1 - settings.earlier_weight]])
    shares /= shares.sum(axis=1, keepdims=True)
    passes = np.array([_FEWEST_PASSES, _MOST_PASSES]) * training[0].sum() / _BATCH_LISTS
    steps = max(int(np.clip(_STEPS, *passes)), _FEWEST_STEPS)
    mean_length = max(float(lists.statistics[lists.starts, -1].mean()), 1.0)

    with one_torch_thread():
        scaling = Scaling.of(inputs, latest, lists.deviations(lists.inputs))
        network = Network(connection_mask(inputs, settings), visible(inputs, settings), scaling, rng, members)
        scaled, statistics = scaling(lists.inputs), torch.from_numpy(lists.statistics)
        base_scores = torch.from_numpy(lists.centred(lists.inputs @ base).astype(np.float32))
        # What each member last expected of each list; their weighted sum stands for the corpus.
        posterior = lists.posterior(base_scores.numpy())
        expected = np.tile(np.add.reduceat(posterior[:, None] * lists.statistics, lists.starts), (members, 1, 1))
        batches = np.stack([_batches(own, steps, rng) for own in shares], axis=1)
        optimiser = Adam(network.parameters(), _DECAY)
        for step, batch in enumerate(track(batches, "Training the scorer")):
            places = np.arange(lists.sizes[batch].max())
            padding = torch.from_numpy(places >= lists.sizes[batch][..., None])
            rows = torch.from_numpy(lists.starts[batch][..., None] + places).masked_fill_(padding, 0).ravel()
            scores = network(scaled.index_select(0, rows).view(members, -1, inputs.width))
            scores = (scores.ravel() + base_scores.index_select(0, rows)).view(padding.shape)
            posteriors = _log_softmax(scores, padding)
            own_statistics = statistics.index_select(0, rows).view(*padding.shape, -1)
            batch_expected = posteriors.detach().exp()[..., None, :] @ own_statistics
            expected[np.arange(members)[:, None], batch] = batch_expected[..., 0, :].numpy()
            slopes = smooth_log_bleu((shares[:, None] @ expected) * len(latest), _LENGTH_SOFTNESS)[1]
            per_count = torch.from_numpy(slopes[..., None] * len(latest) * mean_length).float()
            gains = ((own_statistics - batch_expected) @ per_count)[..., 0].masked_fill(padding, 0)
            if step < _WARM_SHARE * steps:
                spread = gains.square().sum().div((~padding).sum()).sqrt() + 1e-9
                reward = _log_softmax(gains / spread, padding).exp() * posteriors * spread
            else:
                reward = posteriors.exp() * gains
            optimiser.step(-reward.sum() / _BATCH_LISTS, _RATE * min(1, 2 - 2 * step / steps))

        with torch.no_grad():
            blocks = scaled[-len(latest.inputs) :].split(_ROWS_AT_ONCE)
            added = torch.cat([network(block.expand(members, -1, -1)) for block in blocks], dim=1).numpy()
        judges = ~training | training.all(axis=0)
        held_out = (added * (judges / judges.sum(axis=0))[:, latest.owners]).sum(axis=0)
        return Trained(network.export().plus_linear(base), held_out + latest.inputs @ base)


def _log_softmax(scores: torch.Tensor, padding: torch.Tensor) -> torch.Tensor:
    scores = scores.masked_fill(padding, -torch.inf)
    # The floor keeps clear of subnormal floats, which are many times slower.
    return (scores - scores.detach().amax(dim=-1, keepdim=True)).clamp(min=-30).log_softmax(dim=-1)


def _batches(shares: np.ndarray, steps: int, rng: np.random.Generator) -> np.ndarray:
    """int[steps, batch]: lists in proportion to `shares`, in shuffled passes that repeat few."""
    size = np.count_nonzero(shares >= shares.max() / 2)
    edges, needed = np.cumsum(shares), steps * _BATCH_LISTS
    passes = [
        rng.permutation(np.searchsorted(edges, (np.arange(size) + rng.uniform(0.001, 0.999)) / size))
        for _ in range(-(-needed // size))
    ]
    return np.concatenate(passes)[:needed].reshape(steps, _BATCH_LISTS)
