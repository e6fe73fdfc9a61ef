"""The optimisation loop: schedule, early stopping and checkpoints."""

import math
import time
from concurrent.futures import CancelledError
from dataclasses import asdict, dataclass, field
from threading import Event

import numpy as np
import torch
from torch import Tensor

from moses_ext.errors import InputError
from moses_ext.neural import storage
from moses_ext.neural.checkpoint import Checkpoint
from moses_ext.neural.corpus import Batch, Integers
from moses_ext.neural.lessons import Lessons
from moses_ext.neural.muon import muon_step
from moses_ext.neural.network import Network, Scores, real_positions
from moses_ext.neural.settings import NeuralSettings
from moses_ext.util.heap import release_freed_memory
from moses_ext.util.progress import log, track

# Part of a checkpoint's key. Raise it with any change to the arithmetic of training or of the network, or to what
# a checkpoint holds.
ALGORITHM_VERSION = 5
_WARM_UP = 0.04
_WEIGHT_DECAY = 0.15
_USUAL_PIECES_FROM = 0.9  # of the training, so that it ends on text as it will be met
_GUIDE_WEIGHT = 0.3
_SOFTMAX_WEIGHT = 0.2
_FEWEST_BATCHES = 16
_CHECKPOINT_SECONDS = 120
_BATCHES_BETWEEN_RELEASES = 40


@dataclass
class Position:
    """How far training has come."""

    epoch: int = 0
    batch: int = 0
    seconds: float = 0.0  # Since the first update.
    preparation: float = 0.0  # The seconds before it.
    losses: list[float] = field(default_factory=list)  # Held-out nats per piece, after each epoch.


def rate_share(progress: float) -> float:
    """The learning rate's share of its peak: a short rise, then a straight fall to the end of the budget."""
    return max(0.0, min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP)))


class Trainer:
    """`settings` must name the epochs. Setting `stop` ends the training with CancelledError."""

    def __init__(self, network: Network, lessons: Lessons, settings: NeuralSettings, name: str, stop: Event) -> None:
        assert settings.epochs
        self.network, self.lessons, self.settings, self.epochs = network, lessons, settings, settings.epochs
        self.name, self.stop = name, stop
        self.position = Position()
        self.best = self._weights()
        self.momenta = {name: torch.zeros_like(weight) for name, weight in network.inner_matrices().items()}
        others = [weight for name, weight in network.named_parameters() if name not in self.momenta]
        matrices = [weight for weight in others if weight.ndim > 1]
        vectors = [weight for weight in others if weight.ndim == 1]
        self.optimiser = torch.optim.AdamW(
            [{"params": matrices, "weight_decay": _WEIGHT_DECAY}, {"params": vectors, "weight_decay": 0.0}],
            betas=(0.9, 0.98),
            fused=True,
        )

    def run(self, checkpoint: Checkpoint | None, started: float) -> None:
        """Train, and leave in the network the weights that did best on the held-out pairs.

        The budget of time counts from `started`, a reading of the monotonic clock.
        """
        if checkpoint:
            self._resume(checkpoint)
        settings, position, corpus, rows = self.settings, self.position, self.lessons.corpus, self.lessons.rows
        budget = 60 * settings.minutes if settings.minutes else math.inf
        if not position.seconds:
            position.preparation = time.monotonic() - started
        budget -= position.preparation
        started = time.monotonic() - position.seconds
        last_saved = position.seconds
        tokens = min(settings.batch_tokens, int(corpus.target.lengths[rows].sum()) // _FEWEST_BATCHES + 1)
        while not self._finished(budget):
            lessons = self._lessons_of_epoch()
            groups = lessons.corpus.buckets(rows, tokens, np.random.default_rng([settings.seed, position.epoch]))
            title = f"Neural model ({self.name}), epoch {position.epoch + 1}"
            for group in track(groups[position.batch :], title):
                if self.stop.is_set():
                    raise CancelledError
                share_of_epochs = (position.epoch + (position.batch + 0.5) / len(groups)) / self.epochs
                share_of_time = position.seconds / budget if position.seconds else 0
                progress = max(share_of_epochs, share_of_time)
                self._update(lessons if progress < _USUAL_PIECES_FROM else self.lessons, group, progress, tokens)
                position.batch += 1
                if position.batch % _BATCHES_BETWEEN_RELEASES == 0:
                    release_freed_memory()
                position.seconds = time.monotonic() - started
                if position.seconds >= budget:
                    break
                if checkpoint and position.seconds - last_saved >= _CHECKPOINT_SECONDS:
                    self._save(checkpoint)
                    last_saved = position.seconds
            self._end_epoch()
            log.info("%s: held-out loss %.3f", title, position.losses[-1])
            if checkpoint:
                self._save(checkpoint)
                last_saved = position.seconds
        self.network.load_state_dict(self.best)

    def _lessons_of_epoch(self) -> Lessons:
        if not self.settings.subword_dropout:
            return self.lessons
        return self.lessons.cut_at_random(
            self.settings.subword_dropout, hash((self.settings.seed, self.position.epoch))
        )

    def _finished(self, budget: float) -> bool:
        position = self.position
        if not position.losses:
            return False
        epochs_since_best = len(position.losses) - 1 - int(np.argmin(position.losses))
        stalled = epochs_since_best >= (self.settings.patience or math.inf)
        return stalled or position.epoch >= self.epochs or position.seconds >= budget

    def _forward(self, lessons: Lessons, batch: Batch, rows: Integers) -> Scores:
        device, examples = self.network.embeddings.device, lessons.examples
        evidence = lessons.lexicon.evidence(*batch).to(device)
        excerpts = examples.for_training(rows).to(device) if examples else None
        return self.network(batch.source.to(device), batch.target.to(device), evidence, excerpts)

    def _update(self, lessons: Lessons, rows: Integers, progress: float, tokens: int) -> None:
        self.network.train()
        self.network.noise.manual_seed(hash((self.settings.seed, self.position.epoch, self.position.batch)))
        batch = lessons.corpus.batch(rows, with_links=True)
        mixed, generated, prediction = self._forward(lessons, batch, rows)
        # The softmax also learns alone, or the lexicon's head start would starve it of gradient.
        gain = (1 - _SOFTMAX_WEIGHT) * mixed.sum() + _SOFTMAX_WEIGHT * generated.sum()
        if batch.links is not None:
            links = batch.links.to(mixed.device)
            on_links = ((prediction.pointer * links).sum(2) + 1e-6).log() * links.amax(2)
            gain = gain + _GUIDE_WEIGHT * on_links.sum()
        self.network.zero_grad()
        (-gain / tokens).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        rate = self.settings.learning_rate * rate_share(progress)
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.optimiser.step()
        for name, momentum in self.momenta.items():
            muon_step(self.network.get_parameter(name), momentum, rate, _WEIGHT_DECAY)

    @torch.no_grad()
    def _end_epoch(self) -> None:
        self.network.eval()
        corpus = self.lessons.corpus
        total = pieces = 0.0
        for group in corpus.buckets(self.lessons.held_out, self.settings.batch_tokens, np.random.default_rng(0)):
            batch = corpus.batch(group, with_links=False)
            total -= float(self._forward(self.lessons, batch, group).mixed.sum())
            pieces += int(real_positions(batch.target).sum())
        if not math.isfinite(total):
            raise InputError("the neural model's loss is not finite: lower its learning rate")
        loss = total / pieces
        if loss < min(self.position.losses, default=math.inf):
            self.best = self._weights()
        self.position.losses.append(loss)
        self.position.epoch += 1
        self.position.batch = 0

    def _weights(self) -> dict[str, Tensor]:
        return {name: weight.clone() for name, weight in self.network.state_dict().items()}

    def _save(self, checkpoint: Checkpoint) -> None:
        tensors = storage.prefixed("network", self.network.state_dict()) | storage.prefixed("best", self.best)
        tensors |= storage.prefixed("muon", self.momenta)
        for name, weight in self.network.named_parameters():
            tensors |= storage.prefixed(f"adam.{name}", self.optimiser.state.get(weight, {}))
        checkpoint.save(asdict(self.position), tensors)

    def _resume(self, checkpoint: Checkpoint) -> None:
        saved = checkpoint.load()
        if saved is None:
            return
        position, tensors = saved
        self.position = Position(**position)
        self.best = storage.section("best", tensors)
        self.network.load_state_dict(storage.section("network", tensors))
        for name, momentum in self.momenta.items():
            momentum.copy_(tensors[f"muon.{name}"])
        for name, weight in self.network.named_parameters():
            moments = storage.section(f"adam.{name}", tensors)
            if moments:
                self.optimiser.state[weight] = {key: part.to(weight.device) for key, part in moments.items()}
        log.info("Resuming the neural model in epoch %d", self.position.epoch + 1)
