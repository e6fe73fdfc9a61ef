"""A trained neural model: its file, its n-best scores and its own translations."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from moses_ext.errors import InputError
from moses_ext.neural import storage
from moses_ext.neural.corpus import padded
from moses_ext.neural.examples import Examples
from moses_ext.neural.finds import Finder, Guides
from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.network import Network
from moses_ext.neural.parts import Parts
from moses_ext.neural.runtime import find_device, torch_threads
from moses_ext.neural.settings import FEATURE_NAMES, Direction
from moses_ext.neural.subwords import Subwords

MODEL_FILE = "model.safetensors"
_MOST_CELLS = 1_000_000  # Target pieces times source pieces that are scored at once, which bounds memory.


class NeuralModel:
    """An n-best feature. Threads may share one; each call runs on one core, so its sums never vary."""

    def __init__(
        self,
        direction: Direction,
        subwords: Subwords,
        lexicon: Lexicon,
        network: Network | Sequence[Network],
        record: dict[str, Any],
        examples: Examples | None = None,
    ) -> None:
        networks = [network] if isinstance(network, Network) else network
        self.direction = direction
        self.names: tuple[str, ...] = (FEATURE_NAMES[direction],)
        self.record = record  # The settings of training, and the held-out loss after each epoch.
        self.parts = Parts(direction, subwords, lexicon, [member.eval() for member in networks], examples)

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> "NeuralModel":
        """Open what `train_neural` wrote into `folder`. A file that cannot be used raises ModelError."""
        path = Path(folder) / MODEL_FILE
        torch_device = find_device(device)
        header, tensors = storage.read(path)
        try:
            parts = Parts.restore(header, tensors)
            model = cls(
                parts.direction, parts.subwords, parts.lexicon, parts.networks, header["record"], parts.examples
            )
        except (KeyError, RuntimeError, TypeError, ValueError) as error:
            raise storage.damaged(path) from error
        for network in parts.networks:
            network.to(torch_device)
        return model

    def save(self, folder: Path) -> None:
        """Write the model as one file in `folder`."""
        header, tensors = self.parts.stored()
        storage.write(Path(folder) / MODEL_FILE, {**header, "record": self.record}, tensors)

    def score(self, source: Sequence[str], hypotheses: Sequence[str]) -> NDArray[np.float32]:
        """Natural-log probabilities [n, 1] of `hypotheses`, each a string of space-joined tokens.

        An inverse model gives the probability of `source` under each hypothesis, and can share no work.
        """
        if self.direction == "inverse":
            return self.score_plainly(source, hypotheses)
        parts = self.parts
        given, sentences = parts.pieces(source, hypotheses)
        examples, scores = parts.example_pieces(given), np.zeros((len(sentences), 1), np.float32)
        for rows in _groups(sentences, len(given) + len(examples)):
            scores[rows, 0] = parts.ensemble.score(given, examples, [sentences[row] for row in rows])
        return scores

    def score_plainly(self, source: Sequence[str], hypotheses: Sequence[str]) -> NDArray[np.float32]:
        """The same scores from batches of whole pairs, as in training: the yardstick for `score`."""
        parts, device = self.parts, self.parts.device
        given, sentences = parts.pieces(source, hypotheses)
        scores = np.zeros((len(sentences), 1), dtype=np.float32)
        with torch_threads(1), torch.inference_mode():
            for rows in _groups(sentences, len(given)):
                sides = [given] * len(rows), [sentences[row] for row in rows]
                sources, targets = reversed(sides) if self.direction == "inverse" else sides
                read, written = padded(sources), padded(targets)
                evidence, excerpts = parts.lexicon.evidence(read, written).to(device), parts.excerpts(sources)
                for network in parts.networks:
                    pieces = network(read.to(device), written.to(device), evidence, excerpts).mixed
                    scores[rows, 0] += pieces.sum(1).cpu().numpy()
        return scores / np.float32(len(parts.networks))

    def translate(self, source: Sequence[str], beam: int = 5) -> list[str]:
        """The model's own translation, as tokens. An inverse model translates from the target language."""
        if beam < 1:
            raise InputError(f"the beam is {beam}: give 1 or more")
        finds = Finder(self.parts, source, Guides()).finds([0.0], beam)
        return finds[0].tokens if finds else []


def _groups(sentences: Sequence[Sequence[int]], other_length: int) -> Iterator[list[int]]:
    """Rows in sorted order, so that like prefixes stay together, cut into groups of bounded size."""
    longest = max(map(len, sentences), default=0)
    most = max(1, _MOST_CELLS // (longest + 8) // (other_length + 64))
    order = sorted(range(len(sentences)), key=lambda row: tuple(sentences[row]))
    return (order[start : start + most] for start in range(0, len(order), most))
