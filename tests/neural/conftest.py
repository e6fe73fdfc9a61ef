import random
from types import SimpleNamespace

import numpy as np
import pytest

from moses_ext.neural import NeuralModel, NeuralSettings, train_neural

WORDS = {"one": "एक", "two": "दो", "three": "तीन", "red": "लाल", "cow": "गाय", "house": "घर", "&amp;": "और"}


@pytest.fixture(scope="session")
def toy():
    """A language pair that translates word for word, in reverse order."""
    chance = random.Random(0)
    source = [chance.sample(list(WORDS), chance.randint(2, 4)) for _ in range(200)]
    links = [(at, len(words) - 1 - at) for words in source for at in range(len(words))]
    return SimpleNamespace(
        source=source,
        target=[[WORDS[word] for word in reversed(words)] for words in source],
        links=np.array(links, dtype=np.uint8),
        starts=np.cumsum([0, *map(len, source)]),
    )


@pytest.fixture(scope="session", params=["forward", "r2l", "inverse"])
def model(request, toy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my model")
    settings = NeuralSettings(request.param, epochs=4, width=24, learning_rate=0.02, dropout=0.0, device="cpu")
    train_neural(toy.source, toy.target, folder, settings, alignment=toy, threads=1)
    return NeuralModel.load(folder)
