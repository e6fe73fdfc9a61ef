import random

import numpy as np
import pytest

from sentctx import SentenceSpace, clusters


def sentences(count, seed):
    """Each is about one of twenty topics."""
    chance = random.Random(seed)
    topics = [[f"t{topic}w{word}" for word in range(12)] for topic in range(20)]
    return [chance.sample(chance.choice(topics), 5) for _ in range(count)]


CORPUS, QUERIES = sentences(1200, seed=1), sentences(30, seed=2)


@pytest.fixture(scope="module")
def spaces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spaces")
    return [SentenceSpace.train("lsi", CORPUS, "xx", folder / str(own), clustered=own) for own in (False, True)]


def test_bytes_give_nearly_the_same_cosines(spaces):
    exact, clustered = (space.similarities([*QUERIES, ["unknown"]]) for space in spaces)
    assert np.abs(exact - clustered).max() < 0.01


def test_a_search_of_a_tenth_finds_the_nearest_whatever_the_batch(spaces, monkeypatch):
    monkeypatch.setattr(clusters, "_SEARCHED_SENTENCES", 120)
    space = spaces[1]
    together = list(space.nearest(QUERIES, 5))
    for query, row, (ids, cosines) in zip(QUERIES, space.similarities(QUERIES), together, strict=True):
        assert cosines.tolist() == row[ids].tolist() == np.sort(row)[:-6:-1].tolist()
        assert ids.tolist() == next(space.nearest([query], 5))[0].tolist()


def test_it_gives_as_many_neighbours_as_are_asked_for(spaces, monkeypatch):
    monkeypatch.setattr(clusters, "_SEARCHED_SENTENCES", 10)
    assert len(next(spaces[1].nearest(QUERIES, 500))[0]) == 500


def test_new_sentences_join_the_clusters(spaces, tmp_path):
    new = [["t1w1", "t2w2", "t3w3"]]
    for grown in (spaces[1].extended(new, tmp_path / "grown"), spaces[1].in_memory(new)):
        assert next(grown.nearest(new, 1))[0].tolist() == [len(CORPUS)]
        assert np.array_equal(grown.similarities(QUERIES)[:, :-1], spaces[1].similarities(QUERIES))
