"""A sentence-transformers model as the encoder. It needs the optional library, and torch to translate."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from shutil import copytree
from threading import Lock
from typing import Any, Self

import numpy as np

from sentctx.encoder import Report, Training
from sentctx.errors import ContextError
from sentctx.terms import Sentences

_SUBFOLDER = "transformer"


def require_library() -> None:
    if find_spec("sentence_transformers") is None:
        raise ContextError("st:NAME needs an optional library. Run: pip install sentence-transformers")


@contextmanager
def _no_library_bars() -> Iterator[None]:
    from transformers.utils import logging as bars

    had_bars = bars.is_progress_bar_enabled()
    bars.disable_progress_bar()
    try:
        yield
    finally:
        if had_bars:
            bars.enable_progress_bar()


class Transformer:
    """The space keeps its own copy of the model: it can be moved, and a new release cannot change it."""

    def __init__(self, source: str, device: str = "cpu", *, stored: bool = False) -> None:
        self._source, self._device, self._stored = source, device, stored
        self._lock = Lock()  # the tokeniser has state

    @cached_property
    def _model(self) -> Any:
        require_library()
        from safetensors import SafetensorError
        from sentence_transformers import SentenceTransformer

        try:
            with _no_library_bars():
                return SentenceTransformer(self._source, device=self._device, local_files_only=self._stored)
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().splitlines()[0]
            raise ContextError(
                f"Cannot load the sentence-transformers model {self._source!r}: {cause} "
                "Check its name or folder, and the network."
            ) from None

    @classmethod
    def train(cls, sentences: Sentences, training: Training) -> tuple[Self, Report]:
        """Nothing is learned: the model that `training` names is used as it is."""
        from sentctx.devices import choose_device

        name = training.model_name
        source = str(Path(name).expanduser()) if name.startswith("~") else name
        return cls(source, str(choose_device(training.device))), {}

    def encode(self, sentences: Sentences) -> np.ndarray:
        from sentctx.devices import one_thread

        with self._lock, one_thread():
            return self._encode(sentences, batch_size=1)  # padding would change the rounding

    def encode_corpus(self, sentences: Sentences) -> np.ndarray:
        """Several times faster than `encode`, but the last bits depend on the batch."""
        with self._lock:
            return self._encode(sentences, batch_size=64)

    def _encode(self, sentences: Sentences, batch_size: int) -> np.ndarray:
        texts = [html.unescape(" ".join(sentence)) for sentence in sentences]
        vectors = self._model.encode(texts, batch_size=batch_size, show_progress_bar=False)
        has_text = np.array([bool(text) for text in texts])
        return np.where(has_text[:, None], vectors, 0)

    def save(self, folder: Path) -> None:
        if self._stored:
            copytree(self._source, folder / _SUBFOLDER)
        else:
            with _no_library_bars():
                self._model.save(str(folder / _SUBFOLDER), create_model_card=False, safe_serialization=True)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(str(folder.resolve() / _SUBFOLDER), stored=True)
