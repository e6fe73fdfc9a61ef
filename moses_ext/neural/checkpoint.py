"""The state of a neural model's training, which is used again only if it is whole and of the very same training."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor
from xxhash import xxh3_128

from moses_ext.errors import ModelError
from moses_ext.neural import storage
from moses_ext.util.progress import log


@dataclass(frozen=True)
class Checkpoint:
    """`key` is a digest of all that shapes the training."""

    path: Path
    key: str

    def save(self, position: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        """`position` says how far training has come, in values that JSON can hold."""
        tensors = {name: tensor.detach().cpu() for name, tensor in tensors.items()}
        header = {"key": self.key, "position": position}
        storage.write(self.path, {**header, "checksum": _checksum(header, tensors)}, tensors)

    def load(self) -> tuple[dict[str, Any], dict[str, Tensor]] | None:
        """What `save` was given, or None if training must start afresh."""
        if not self.path.exists():
            return None
        try:
            header, tensors = storage.read(self.path)
            is_whole = header["checksum"] == _checksum(header, tensors)
        except (ModelError, OSError, KeyError, RuntimeError, TypeError):
            is_whole = False
        if not is_whole:
            log.warning("%s is damaged or from another release, so training starts afresh", self.path)
            return None
        if header["key"] != self.key:
            log.warning("%s is from another corpus or other settings, so training starts afresh", self.path)
            return None
        return header["position"], tensors


def _checksum(header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> str:
    digest = xxh3_128(json.dumps([header["key"], header["position"]]).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode())
        digest.update(tensor.flatten().numpy().data)
    return digest.hexdigest()
