"""The state of the autoencoder's training after an epoch, as one safetensors file."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from sentctx.errors import ContextError
from sentctx.storage import flush_to_disk, temporary_name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fingerprint: str  # of the data and the settings

    def save(self, model: torch.nn.Module, optimiser: torch.optim.Optimizer, losses: list[float | None]) -> None:
        """`losses` has an entry for each finished epoch."""
        tensors = {f"model.{name}": tensor for name, tensor in model.state_dict().items()}
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{parameter}.{name}": tensor for name, tensor in state.items()}
        temporary = temporary_name(self.path)
        try:
            temporary.write_bytes(save(tensors, {"fingerprint": self.fingerprint, "losses": json.dumps(losses)}))
            flush_to_disk(temporary)
            temporary.replace(self.path)
        finally:
            temporary.unlink(missing_ok=True)

    def restore(self, model: torch.nn.Module, optimiser: torch.optim.Optimizer) -> list[float | None]:
        """Load what `save` stored and return its losses; none if there is no checkpoint of this training."""
        if not self.path.exists():
            return []
        owners: dict[str, dict[str, torch.Tensor]] = {}
        try:
            with safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
                if metadata.get("fingerprint") != self.fingerprint:
                    log.info("%s is of other data or settings; starting afresh", self.path)
                    return []
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    owner, _, name = key.partition(".")
                    owners.setdefault(owner, {})[name] = file.get_tensor(key).clone()
        except SafetensorError as error:
            raise ContextError(f"{self.path} is damaged ({error}). Delete it to start afresh.") from None
        model.load_state_dict(owners.pop("model"))
        state = {int(parameter): tensors for parameter, tensors in owners.items()}
        optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        losses = json.loads(metadata["losses"])
        log.info("Resuming the autoencoder after epoch %d", len(losses))
        return losses
