"""A trained neural model: its file, its n-best scores and its own translations."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from moses_ext.errors import InputError
from moses_ext.neural import storage
from moses_ext.neural.corpus import padded
from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.network import Network
from moses_ext.neural.prefixes import groups, score_shared
from moses_ext.neural.runtime import find_device, torch_threads
from moses_ext.neural.search import beam_search
from moses_ext.neural.settings import FEATURE_NAMES, Direction
from moses_ext.neural.subwords import Subwords

MODEL_FILE = "model.safetensors"
LONGEST_SCORED = 2000  # pieces


class NeuralModel:
    """An n-best feature. Threads may share one; each call runs on one core, so its sums never vary."""

    def __init__(
        self,
        direction: Direction,
        subwords: Subwords,
        lexicon: Lexicon,
        network: Network,
        record: dict[str, Any],
    ) -> None:
        self.direction = direction
        self.names: tuple[str, ...] = (FEATURE_NAMES[direction],)
        self.record = record  # The settings of training, and the held-out loss after each epoch.
        self._subwords, self._lexicon, self._network = subwords, lexicon, network.eval()

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> "NeuralModel":
        """Open what `train_neural` wrote into `folder`. A file that cannot be used raises ModelError."""
        path = Path(folder) / MODEL_FILE
        torch_device = find_device(device)
        header, tensors = storage.read(path)
        try:
            subwords = Subwords(tensors["subwords.model"].numpy().tobytes(), tensors["subwords.order"].numpy())
            lexicon = Lexicon(tensors["lexicon.pairs"].numpy(), tensors["lexicon.counts"].numpy(), len(subwords))
            with torch.random.fork_rng(devices=[]):
                network = Network(len(subwords), header["width"])
            network.load_state_dict(storage.section("network", tensors))
            model = cls(header["direction"], subwords, lexicon, network, header["record"])
        except (KeyError, RuntimeError, TypeError, ValueError) as error:
            raise storage.damaged(path) from error
        network.to(torch_device)
        return model

    def save(self, folder: Path) -> None:
        """Write the model as one file in `folder`."""
        arrays = {
            "subwords.model": np.frombuffer(self._subwords.serialized, dtype=np.uint8),
            "subwords.order": self._subwords.order,
            "lexicon.pairs": self._lexicon.pairs,
            "lexicon.counts": self._lexicon.counts,
        }
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        tensors |= storage.prefixed("network", self._network.state_dict())
        header = {"direction": self.direction, "width": self._network.width, "record": self.record}
        storage.write(Path(folder) / MODEL_FILE, header, tensors)

    def score(self, source: Sequence[str], hypotheses: Sequence[str]) -> NDArray[np.float32]:
        """Natural-log probabilities [n, 1] of `hypotheses`, each a string of space-joined tokens.

        An inverse model gives the probability of `source` under each hypothesis, and can share no work.
        """
        if self.direction == "inverse":
            return self.score_plainly(source, hypotheses)
        given, sentences = self._pieces(source, hypotheses)
        with torch_threads(1), torch.inference_mode():
            return score_shared(self._network, self._lexicon, given, sentences)[:, None]

    def score_plainly(self, source: Sequence[str], hypotheses: Sequence[str]) -> NDArray[np.float32]:
        """The same scores from batches of whole pairs, as in training: the yardstick for `score`."""
        given, sentences = self._pieces(source, hypotheses)
        device = self._network.embeddings.device
        scores = np.zeros((len(sentences), 1), dtype=np.float32)
        with torch_threads(1), torch.inference_mode():
            for rows in groups(sentences, len(given)):
                read, written = padded([given] * len(rows)), padded([sentences[row] for row in rows])
                if self.direction == "inverse":
                    read, written = written, read
                evidence = self._lexicon.evidence(read, written).to(device)
                pieces = self._network(read.to(device), written.to(device), evidence)[0]
                scores[rows, 0] = pieces.sum(1).cpu().numpy()
        return scores

    def translate(self, source: Sequence[str], beam: int = 5) -> list[str]:
        """The model's own translation, as tokens. An inverse model translates from the target language."""
        if beam < 1:
            raise InputError(f"the beam is {beam}: give 1 or more")
        given, _ = self._pieces(source, [])
        if not given:
            return []
        with torch_threads(1), torch.inference_mode():
            pieces = beam_search(self._network, self._lexicon, given, beam)
        return self._subwords.decode(pieces[::-1] if self.direction == "r2l" else pieces)

    def _pieces(self, source: Sequence[str], hypotheses: Sequence[str]) -> tuple[list[int], list[list[int]]]:
        """The pieces of the source, and those of each hypothesis in the order in which the model reads them."""
        words = [list(filter(None, hypothesis.split(" "))) for hypothesis in hypotheses]
        # One freak line must not stop a whole text, so what lies past the limit goes unscored.
        given, *sentences = (pieces[:LONGEST_SCORED] for pieces in self._subwords.encode([source, *words]))
        if self.direction == "r2l":
            sentences = [pieces[::-1] for pieces in sentences]
        return given, sentences
