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
from moses_ext.neural.network import Network, Scores, real_positions
from moses_ext.neural.objective import inconsistency, translation_loss
from moses_ext.neural.optimiser import Optimiser
from moses_ext.neural.products import fastest_factor_type, rounded_products
from moses_ext.neural.settings import NeuralSettings
from moses_ext.util.heap import release_freed_memory
from moses_ext.util.progress import log, track

# Part of a checkpoint's key. Raise it with any change to the arithmetic of training or of the network, or to what
# a checkpoint holds.
ALGORITHM_VERSION = 9
_WARM_UP = 0.04
_USUAL_PIECES_FROM = 0.9  # of the training, so that it ends on text as it will be met
# Held-out loss is noisy, and rises a little as a network grows sure of itself, while its translations still improve.
_LOSS_TOLERANCE = 1.03
_FEWEST_BATCHES = 16
# Pieces a side. A larger batch is read in parts, which saves memory and lets it have sentences of different lengths.
_MOST_AT_ONCE = 4000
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
    """`settings` must name the epochs and the batches' size. Setting `stop` ends the training with CancelledError.

    With `consistent`, each batch is read twice, and the network also learns to agree with itself.
    """

    def __init__(
        self, network: Network, lessons: Lessons, settings: NeuralSettings, consistent: bool, name: str, stop: Event
    ) -> None:
        assert settings.epochs and settings.batch_tokens
        self.network, self.lessons, self.settings = network, lessons, settings
        self.epochs, self.batch_tokens = settings.epochs, settings.batch_tokens
        self.consistent, self.name, self.stop = consistent, name, stop
        self.position = Position()
        self.best = self._weights()
        self.optimiser = Optimiser(network, lessons.subwords.spellings())

    def run(self, checkpoint: Checkpoint | None, started: float) -> None:
        """Train, and leave in the network the last weights that did about best on the held-out pairs.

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
        tokens = min(self.batch_tokens, int(corpus.target.lengths[rows].sum()) // _FEWEST_BATCHES + 1)
        while not self._finished(budget):
            lessons = self._lessons_of_epoch()
            batches = self._batches_of_epoch(lessons, tokens)
            title = f"Neural model ({self.name}), epoch {position.epoch + 1}"
            for batch in track(batches[position.batch :], title):
                if self.stop.is_set():
                    raise CancelledError
                share_of_epochs = (position.epoch + (position.batch + 0.5) / len(batches)) / self.epochs
                share_of_time = position.seconds / budget if position.seconds else 0
                progress = max(share_of_epochs, share_of_time)
                self._update(lessons if progress < _USUAL_PIECES_FROM else self.lessons, batch, progress, tokens)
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

    def _batches_of_epoch(self, lessons: Lessons, tokens: int) -> list[list[Integers]]:
        """The rows of each part of each batch."""
        parts = math.ceil(tokens / _MOST_AT_ONCE)
        random = np.random.default_rng([self.settings.seed, self.position.epoch])
        groups = lessons.corpus.buckets(lessons.rows, tokens // parts, random)
        return [groups[first : first + parts] for first in range(0, len(groups), parts)]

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

    def _update(self, lessons: Lessons, parts: list[Integers], progress: float, tokens: int) -> None:
        self.network.train()
        self.network.noise.manual_seed(hash((self.settings.seed, self.position.epoch, self.position.batch)))
        readings = 2 if self.consistent else 1
        with rounded_products(fastest_factor_type(self.network.embeddings.device, torch.get_num_threads())):
            for rows in parts:
                loss = self._loss(lessons, np.tile(rows, readings))
                (loss / (readings * tokens)).backward()
            self.optimiser.step(self.settings.learning_rate * rate_share(progress))

    def _loss(self, lessons: Lessons, rows: Integers) -> Tensor:
        batch = lessons.corpus.batch(rows, with_links=True)
        assert batch.links is not None
        scores = self._forward(lessons, batch, rows)
        loss = translation_loss(scores, batch.links.to(self.network.embeddings.device))
        return loss + inconsistency(scores) if self.consistent else loss

    @torch.no_grad()
    def _end_epoch(self) -> None:
        self.network.eval()
        corpus = self.lessons.corpus
        total = pieces = 0.0
        for group in corpus.buckets(
            self.lessons.held_out, min(self.batch_tokens, _MOST_AT_ONCE), np.random.default_rng(0)
        ):
            batch = corpus.batch(group, with_links=False)
            total -= float(self._forward(self.lessons, batch, group).mixed.sum())
            pieces += int(real_positions(batch.target).sum())
        if not math.isfinite(total):
            raise InputError("the neural model's loss is not finite: lower its learning rate")
        loss = total / pieces
        if loss < _LOSS_TOLERANCE * min(self.position.losses, default=math.inf):
            self.best = self._weights()
        self.position.losses.append(loss)
        self.position.epoch += 1
        self.position.batch = 0

    def _weights(self) -> dict[str, Tensor]:
        return {name: weight.clone() for name, weight in self.network.state_dict().items()}

    def _save(self, checkpoint: Checkpoint) -> None:
        tensors = storage.prefixed("network", self.network.state_dict()) | storage.prefixed("best", self.best)
        checkpoint.save(asdict(self.position), tensors | self.optimiser.state())

    def _resume(self, checkpoint: Checkpoint) -> None:
        saved = checkpoint.load()
        if saved is None:
            return
        position, tensors = saved
        self.position = Position(**position)
        self.best = storage.section("best", tensors)
        self.network.load_state_dict(storage.section("network", tensors))
        self.optimiser.restore(tensors)
        log.info("Resuming the neural model in epoch %d", self.position.epoch + 1)
