"""One safetensors file with a JSON header, so that a model or a checkpoint is replaced in one rename."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from moses_ext.errors import ModelError
from moses_ext.util.files import replacing

FORMAT = 2


def write(path: Path, header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as temporary:
        temporary.write_bytes(save(plain, {"moses-ext": json.dumps({"format": FORMAT, **header})}))


def read(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The header and the tensors that `write` was given."""
    try:
        with safe_open(path, framework="pt") as stored:
            header = json.loads(stored.metadata()["moses-ext"])
            if header["format"] > FORMAT:
                raise ModelError(
                    f"{path} has format {header['format']}, and this release reads up to {FORMAT}: upgrade moses-ext"
                )
            return header, {name: stored.get_tensor(name).clone() for name in stored.keys()}  # noqa: SIM118
    except FileNotFoundError:
        raise ModelError(f"{path} is missing: train the neural model again") from None
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged(path) from error


def damaged(path: Path) -> ModelError:
    return ModelError(f"{path} is damaged or cut short: restore it, or remove it and train again")


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def section(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Undo `prefixed`, and leave out all other tensors."""
    start = f"{prefix}."
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}
