"""Training the autoencoder: one RBM, the next on top of it, then fine-tuning of the unrolled stack."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from sentctx.autoencoder.checkpoint import Checkpoint
from sentctx.autoencoder.network import CODE, HIDDEN, Batch, Network, sparsity_penalty
from sentctx.autoencoder.rbm import RBM_BATCH, Rbm
from sentctx.devices import choose_device, one_thread
from sentctx.encoder import Report, Training
from sentctx.sparse import SparseRows

log = logging.getLogger(__name__)
# Part of a checkpoint's key. Raise it with any change to the arithmetic of training, or to what a checkpoint holds.
_ALGORITHM_VERSION = 2
_HELD_OUT_SHARE = 20
_MOST_HELD_OUT = 2000
_DECAY_STEPS = 20  # decay touches every weight, so an RBM gets it in lumps
_LOWER, _UPPER, _FINE = "Pre-training layer 1", "Pre-training layer 2", "Fine-tuning"


@dataclass(frozen=True)
class Schedule:
    """What the paper leaves open. With no epochs of pre-training, fine-tuning starts from random weights."""

    pretraining_epochs: int = 2  # for each RBM
    lower_rate: float = 2.5
    upper_rate: float = 1.0
    pretraining_decay: float = 2e-5
    initial_bias: float = -1.0
    epochs: int = 6
    sentences_per_epoch: int = 50_000  # a larger corpus is sampled anew each time, which bounds the hours
    batch: int = 100
    rate: float = 8e-3
    weight_decay: float = 0.01
    activity: float = 0.1  # the mean activation that sparsity aims at
    sparsity: float = 0.05


def train_network(
    bags: SparseRows, terms: int, training: Training, schedule: Schedule | None = None
) -> tuple[list[np.ndarray], Report]:
    """Train on `bags`, which have a row for each sentence and `terms` columns.

    Returns the encoding layers as [hidden weights, hidden bias, code weights, code bias], and the held-out losses.
    """
    with one_thread():
        run = _Run(bags, terms, training, schedule or Schedule())
        losses = run.train()
    layers = run.network.weights[0], run.network.biases[0], run.network.weights[1], run.network.biases[1]
    report = {"held_out_loss": losses[-1] if losses else None, "held_out_losses": losses}
    return [layer.detach().cpu().numpy() for layer in layers], report


class _Run:
    def __init__(self, bags: SparseRows, terms: int, training: Training, schedule: Schedule) -> None:
        self.bags, self.terms, self.training, self.schedule = bags, terms, training, schedule
        self.device = choose_device(training.device)
        random = training.random(1)
        usable = random.permutation(np.flatnonzero(bags.lengths))
        held_out_count = min(len(usable) // _HELD_OUT_SHARE, _MOST_HELD_OUT)
        self.held_out, self.rows = np.split(usable, [held_out_count])

        counts = np.bincount(bags.take(self.rows).columns, minlength=terms)
        log_odds = torch.from_numpy(np.log((counts + 0.5) / (len(self.rows) - counts + 0.5))).float()
        generator = torch.Generator().manual_seed(int(random.integers(2**63)))
        bias = schedule.initial_bias
        self.network = Network(log_odds, generator)
        self.lower = Rbm(log_odds, torch.full((HIDDEN,), bias), generator)
        self.upper = Rbm(torch.full((HIDDEN,), bias), torch.full((CODE,), bias), generator)
        self.model = torch.nn.ModuleList([self.lower, self.upper, self.network]).to(self.device)
        decayed = {"params": self.network.weights.parameters(), "weight_decay": schedule.weight_decay}
        plain = {"params": self.network.biases.parameters(), "weight_decay": 0.0}
        self.optimiser = torch.optim.AdamW([decayed, plain], fused=True)

    def train(self) -> list[float]:
        """Run the epochs that no checkpoint covers. Returns the held-out loss after each epoch of fine-tuning."""
        if not len(self.rows):
            return []
        stages = {_LOWER: self.schedule.pretraining_epochs, _UPPER: self.schedule.pretraining_epochs}
        stages[_FINE] = self.schedule.epochs
        plan = [(stage, epoch) for stage, epochs in stages.items() for epoch in range(epochs)]
        checkpoint = None
        losses: list[float | None] = []
        if self.training.checkpoints is not None:
            checkpoint = Checkpoint(Path(self.training.checkpoints), self._checkpoint_key())
            losses = checkpoint.restore(self.model, self.optimiser)
        for stage, epoch in plan[len(losses) :]:
            # Each epoch has its own random stream, so a resumed run repeats an unbroken one.
            random = self.training.random(2, len(losses))
            title = f"{stage}, epoch {epoch + 1} of {stages[stage]}"
            losses.append(self._run_epoch(stage, epoch, random, title))
            if checkpoint:
                checkpoint.save(self.model, self.optimiser, losses)
        return [loss for loss in losses if loss is not None]

    def _checkpoint_key(self) -> str:
        """A digest of all that shapes the weights. The language and the choice of terms act only through the bags."""
        facts = {
            "algorithm": (_ALGORITHM_VERSION, RBM_BATCH, _DECAY_STEPS, torch.__version__),
            "shapes": [(name, tuple(tensor.shape)) for name, tensor in self.model.state_dict().items()],
            "schedule": self.schedule,
            "seed": self.training.seed,
            "device": self.device.type,  # each type of device draws other random numbers
            "sentences": (len(self.bags), len(self.held_out)),
        }
        digest = hashlib.sha256(repr(facts).encode())
        digest.update(self.bags.starts.data)
        digest.update(self.bags.columns.data)
        return digest.hexdigest()

    def _run_epoch(self, stage: str, epoch: int, random: np.random.Generator, title: str) -> float | None:
        """Returns the held-out loss, which only fine-tuning has."""
        if stage != _FINE:
            self._pretrain(self.lower if stage == _LOWER else self.upper, random, title)
            return None
        if epoch == 0 and self.schedule.pretraining_epochs:
            self.network.unroll(self.lower, self.upper)
        self._fine_tune(epoch, random, title)
        if not len(self.held_out):
            return None
        loss = self._held_out_loss()
        log.info("%s: held-out loss %.2f nats per sentence", title, loss)
        return loss

    def _batches(self, size: int, random: np.random.Generator, title: str) -> Iterator[tuple[float, Batch]]:
        """The shuffled training rows, each batch with the share of the epoch that came before it."""
        order = random.permutation(self.rows)[: self.schedule.sentences_per_epoch]
        for start in self.training.track(range(0, len(order), size), title):
            yield start / len(order), Batch.of(self.bags.take(order[start : start + size]), self.device)

    def _pretrain(self, rbm: Rbm, random: np.random.Generator, title: str) -> None:
        generator = torch.Generator(self.device).manual_seed(int(random.integers(2**63)))
        is_lower = rbm is self.lower
        rate = self.schedule.lower_rate if is_lower else self.schedule.upper_rate
        for step, (_, batch) in enumerate(self._batches(RBM_BATCH, random, title), 1):
            visible = batch.dense(self.terms)
            if not is_lower:
                visible = self.lower.hidden(visible)
            rbm.learn(visible, rate, generator, sparse=is_lower)
            if step % _DECAY_STEPS == 0:
                rbm.weights *= 1 - _DECAY_STEPS * rate * self.schedule.pretraining_decay

    def _fine_tune(self, epoch: int, random: np.random.Generator, title: str) -> None:
        schedule = self.schedule
        for done, batch in self._batches(schedule.batch, random, title):
            for group in self.optimiser.param_groups:
                group["lr"] = schedule.rate * (1 - (epoch + done) / schedule.epochs)
            loss, *layers = self.network(batch)
            penalty = sum(sparsity_penalty(layer, schedule.activity) for layer in layers)
            self.optimiser.zero_grad()
            (loss + schedule.sparsity * penalty).backward()
            self.optimiser.step()

    @torch.no_grad()
    def _held_out_loss(self) -> float:
        return float(self.network(Batch.of(self.bags.take(self.held_out), self.device))[0])
