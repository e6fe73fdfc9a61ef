"""The state of the autoencoder's training after an epoch, as one safetensors file."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from xxhash import xxh3_128

from sentctx.storage import flush_to_disk, temporary_name

log = logging.getLogger(__name__)
_MOST_KEPT = 4  # in one folder, since each may take over 100 MB
_FILE_NAME = re.compile(r"autoencoder(-[0-9a-f]{16})?\.safetensors")


@dataclass(frozen=True)
class Checkpoint:
    """`key` is a hexadecimal digest of all that shapes the training. It names the file, so trainings share a folder."""

    folder: Path
    key: str

    @property
    def path(self) -> Path:
        return self.folder / f"autoencoder-{self.key[:16]}.safetensors"

    def save(self, model: torch.nn.Module, optimiser: torch.optim.Optimizer, losses: list[float | None]) -> None:
        """`losses` has an entry for each finished epoch."""
        tensors = {f"model.{name}": tensor.cpu() for name, tensor in model.state_dict().items()}
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{parameter}.{name}": tensor.cpu() for name, tensor in state.items()}
        losses_json = json.dumps(losses)
        metadata = {"losses": losses_json, "checksum": self._checksum(tensors, losses_json)}
        temporary = temporary_name(self.path)
        try:
            temporary.write_bytes(save(tensors, metadata))
            flush_to_disk(temporary)
            temporary.replace(self.path)
        finally:
            temporary.unlink(missing_ok=True)
        self._remove_oldest()

    def restore(self, model: torch.nn.Module, optimiser: torch.optim.Optimizer) -> list[float | None]:
        """Load what `save` stored and return its losses. Without a sound checkpoint, load nothing and return none."""
        if not self.path.exists():
            return []
        try:
            tensors, losses = self._read()
        except (SafetensorError, OSError, KeyError, RuntimeError, TypeError, ValueError):
            log.warning("%s is damaged, so the autoencoder's training starts afresh", self.path)
            return []
        sections: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
        for full_name, tensor in tensors.items():
            section, _, name = full_name.partition(".")
            sections[section][name] = tensor
        model.load_state_dict(sections.pop("model"))
        state = {int(parameter): moments for parameter, moments in sections.items()}
        optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        log.info("Resuming the autoencoder after epoch %d", len(losses))
        return losses

    def _read(self) -> tuple[dict[str, torch.Tensor], list[float | None]]:
        with safe_open(self.path, "pt") as file:
            metadata = file.metadata()
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (not a dict)
        if metadata["checksum"] != self._checksum(tensors, metadata["losses"]):
            raise ValueError("the checksum differs")
        return tensors, json.loads(metadata["losses"])

    def _checksum(self, tensors: Mapping[str, torch.Tensor], losses_json: str) -> str:
        """It covers the key too, so a file of another training cannot pass under this one's name."""
        digest = xxh3_128(f"{self.key} {losses_json}".encode())
        for name, tensor in sorted(tensors.items()):
            digest.update(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode())
            digest.update(tensor.flatten().numpy().data)
        return digest.hexdigest()

    def _remove_oldest(self) -> None:
        others = [path for path in self.folder.iterdir() if _FILE_NAME.fullmatch(path.name) and path != self.path]
        others.sort(key=lambda path: path.stat().st_mtime_ns, reverse=True)
        for path in others[_MOST_KEPT - 1 :]:
            path.unlink(missing_ok=True)
