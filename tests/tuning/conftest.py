import numpy as np
import pytest

from tuning import NbestList

WORDS = 10


def spoiled(reference, errors):
    """With its last `errors` words wrong, by turning them round."""
    words = reference.split()
    return " ".join(word if place < WORDS - errors else word[::-1] for place, word in enumerate(words))


def random_texts(count, rng):
    """Their words are their own, so neither consensus nor the words themselves tell which entry is good."""
    letters = rng.integers(ord("一"), ord("龥"), (count, WORDS, 2)).tolist()
    return [" ".join(chr(first) + chr(second) for first, second in text) for text in letters]


@pytest.fixture
def made_up():
    """Lists over features a, b and c, whose entries are better the higher `quality` of their features is."""

    def make(quality, sentences=80, entries=8, seed=0):
        rng, lists = np.random.default_rng(seed), []
        (word_rng,) = rng.spawn(1)
        references = [random_texts(entries, word_rng) for _ in range(sentences)]
        for own_references in references:
            features = rng.normal(size=(entries, 3))
            ranks = (-quality(features)).argsort().argsort()
            errors = np.where(ranks == 0, 0, 1 + ranks // 2)
            texts = list(map(spoiled, own_references, errors))
            order = np.argsort(-features[:, 2])
            lists.append(NbestList(texts, features, features[:, 2], ("a", "b", "c")).take(order))
        return lists, references

    return make
