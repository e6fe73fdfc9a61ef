import numpy as np
import pytest

from tuning import NbestList

WORDS = 10


def spoiled(errors):
    """The reference of every made-up sentence, with its last `errors` words wrong."""
    return " ".join(f"w{place}" if place < WORDS - errors else "x" for place in range(WORDS))


@pytest.fixture
def made_up():
    """Lists over features a, b and c, whose entries are better the higher `quality` of their features is."""

    def make(quality, sentences=80, entries=8, seed=0):
        rng, lists = np.random.default_rng(seed), []
        for _ in range(sentences):
            features = rng.normal(size=(entries, 3))
            ranks = (-quality(features)).argsort().argsort()
            # Each entry has its own wrong words, so that consensus tells little.
            texts = [spoiled(0 if rank == 0 else 1 + rank // 2) for rank in ranks]
            texts = [" ".join(f"{word}_{entry}" for word in text.split()) for entry, text in enumerate(texts)]
            order = np.argsort(-features[:, 2])
            lists.append(NbestList(texts, features, features[:, 2], ("a", "b", "c")).take(order))
        references = [" ".join(f"w{place}_{entry}" for place in range(WORDS)) for entry in range(entries)]
        return lists, [references] * sentences

    return make
