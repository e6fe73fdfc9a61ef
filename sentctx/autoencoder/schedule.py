"""Training the autoencoder: one machine, the next on top of it, then fine-tuning of the unrolled stack."""

import hashlib
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from sentctx.autoencoder import network, rbm
from sentctx.autoencoder.checkpoint import Checkpoint
from sentctx.autoencoder.network import CODE, HIDDEN, Batch, Network, sparsity_penalty
from sentctx.autoencoder.rbm import Rbm
from sentctx.devices import choose_device, one_thread
from sentctx.encoder import Report, Training
from sentctx.sparse import SparseRows
from sentctx.storage import FORMAT

log = logging.getLogger(__name__)
_HELD_OUT_SHARE = 20
_MOST_HELD_OUT = 2000
_DECAY_STEPS = 20  # decay touches every weight, so a machine gets it in lumps
_LOWER, _UPPER, _FINE = "Pre-training layer 1", "Pre-training layer 2", "Fine-tuning"


@dataclass(frozen=True)
class Schedule:
    """What the paper leaves open. With no epochs of pre-training, fine-tuning starts from random weights."""

    pretraining_epochs: int = 2  # for each machine
    lower_rate: float = 2.5
    upper_rate: float = 1.0
    pretraining_decay: float = 2e-5
    initial_bias: float = -1.0
    epochs: int = 6
    rate: float = 8e-3
    weight_decay: float = 0.01
    activity: float = 0.1  # the mean activation that sparsity aims at
    sparsity: float = 0.05


def train_network(
    bags: SparseRows, terms: int, training: Training, schedule: Schedule | None = None
) -> tuple[list[np.ndarray], Report]:
    """The weights and biases of the two encoding layers, and a report of the held-out losses."""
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
        self.held_out, self.rows = np.split(usable, [min(len(usable) // _HELD_OUT_SHARE, _MOST_HELD_OUT)])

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
        schedule, checkpoint = self.schedule, self._checkpoint()
        stages = (_LOWER, schedule.pretraining_epochs), (_UPPER, schedule.pretraining_epochs)
        plan = [(stage, e, n) for stage, n in (*stages, (_FINE, schedule.epochs)) for e in range(n)]
        losses = checkpoint.restore(self.model, self.optimiser) if checkpoint else []
        for stage, epoch, epochs in plan[len(losses) :] if len(self.rows) else []:
            # Each epoch has its own random stream, so a resumed run repeats an unbroken one.
            random = self.training.random(2, len(losses))
            title = f"{stage}, epoch {epoch + 1} of {epochs}"
            loss = None
            if stage == _FINE:
                if epoch == 0 and schedule.pretraining_epochs:
                    self.network.unroll(self.lower, self.upper)
                self._fine_tune(epoch, random, title)
                if len(self.held_out):
                    loss = self._held_out_loss()
                    log.info("%s: held-out loss %.2f nats per sentence", title, loss)
            else:
                self._pretrain(self.lower if stage == _LOWER else self.upper, random, title)
            losses.append(loss)
            if checkpoint:
                checkpoint.save(self.model, self.optimiser, losses)
        return [loss for loss in losses if loss is not None]

    def _checkpoint(self) -> Checkpoint | None:
        if self.training.checkpoints is None:
            return None
        digest = hashlib.sha256(repr((FORMAT, self.terms, self.training.seed, self.schedule)).encode())
        digest.update(self.bags.starts.data)
        digest.update(self.bags.columns.data)
        return Checkpoint(Path(self.training.checkpoints) / "autoencoder.safetensors", digest.hexdigest())

    def _batches(self, size: int, random: np.random.Generator, title: str) -> Iterator[tuple[float, Batch]]:
        """The shuffled training rows, each batch with the share of the epoch that came before it."""
        order = random.permutation(self.rows)
        for start in self.training.track(range(0, len(order), size), title):
            yield start / len(order), Batch.of(self.bags.take(order[start : start + size]), self.device)

    def _pretrain(self, machine: Rbm, random: np.random.Generator, title: str) -> None:
        generator = torch.Generator(self.device).manual_seed(int(random.integers(2**63)))
        is_lower = machine is self.lower
        rate = self.schedule.lower_rate if is_lower else self.schedule.upper_rate
        for step, (_, batch) in enumerate(self._batches(rbm.BATCH, random, title), 1):
            visible = batch.dense(self.terms)
            machine.learn(visible if is_lower else self.lower.hidden(visible), rate, generator, sparse=is_lower)
            if step % _DECAY_STEPS == 0:
                machine.weights *= 1 - _DECAY_STEPS * rate * self.schedule.pretraining_decay

    def _fine_tune(self, epoch: int, random: np.random.Generator, title: str) -> None:
        schedule = self.schedule
        for done, batch in self._batches(network.BATCH, random, title):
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
