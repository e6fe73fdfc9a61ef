import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentctx import ContextError, Origins, SimilarityRow, largest_cosine, nearest, weighted_log_probability

occurrence = st.tuples(st.integers(0, 5), st.sampled_from([1.0, 0.5, 0.125]))
phrases = st.lists(st.lists(st.lists(occurrence, min_size=1, max_size=5), min_size=1, max_size=4), max_size=3)
cosines = st.lists(st.floats(-1, 1, width=32), min_size=6, max_size=6)


def origins_of(sources):
    pairs = [pair for source in sources for pair in source]
    return Origins(
        np.array([sentence for pair in pairs for sentence, _ in pair], np.uint32),
        np.array([count for pair in pairs for _, count in pair], np.float32),
        np.cumsum([0, *map(len, pairs)]),
        np.cumsum([0, *map(len, sources)]),
    )


def test_worked_example():
    row = np.array([0, 0.5, -0.5], np.float32)
    origins = origins_of([[[(0, 1), (2, 1)], [(1, 1)]], [[(2, 0.5)]]])
    assert largest_cosine(row, origins).tolist() == [0, 0.5, -0.5]
    # exp(k * cosine) is 1, 2 and 1/2.
    weighted = weighted_log_probability(row, origins, sharpness=math.log(4))
    assert np.exp(weighted) == pytest.approx([1.5 / 3.5, 2 / 3.5, 1])


@given(phrases, cosines, st.sampled_from([0, 10, 40, 300]))
def test_features_equal_brute_force(sources, row, sharpness):
    largest, weighted = [], []
    for source in sources:
        sums = [sum(count * math.exp(sharpness * row[i]) for i, count in pair) for pair in source]
        weighted += [math.log(total / sum(sums)) for total in sums]
        largest += [max(row[i] for i, _ in pair) for pair in source]
    array, origins = np.array(row, np.float32), origins_of(sources)
    found = weighted_log_probability(array, origins, sharpness)
    assert found.dtype == np.float32
    assert found.tolist() == pytest.approx(weighted, abs=1e-4)
    assert largest_cosine(array, origins).tolist() == largest
    assert array.tolist() == row


@pytest.mark.parametrize("sharpness", [-1, 1000, math.nan])
def test_unusable_sharpness_is_refused(sharpness):
    with pytest.raises(ContextError, match="sharpness"):
        weighted_log_probability(np.zeros(1, np.float32), origins_of([]), sharpness)


@pytest.mark.parametrize("distinct", [1, 3, 50, 10**6])
@pytest.mark.parametrize("k", [0, 1, 7, 999, 2000])
def test_nearest_is_a_sort_with_ties_by_id(distinct, k):
    row = np.random.default_rng(k).integers(distinct, size=1000).astype(np.float32)
    assert nearest(row, k).tolist() == sorted(range(1000), key=lambda i: (-row[i], i))[:k]


def test_any_kind_of_row_will_do():
    row = np.array([0.25, 9, 0.5, 9, 0.5 + 1e-12, 9])[::2]
    assert nearest(row, 2).tolist() == [2, 1]
    assert largest_cosine(row, origins_of([[[(0, 1), (1, 1)]]])).tolist() == [0.5]
    assert SimilarityRow(row).take(np.array([1, 0])).tolist() == [0.5, 0.25]


def test_nothing_is_read_past_an_arrays_end():
    row = np.zeros(3, np.float32)
    with pytest.raises(IndexError, match="no such sentence"):
        SimilarityRow(row).take(np.array([0, 3], np.uint32))
    with pytest.raises(ValueError, match="starts"):
        origins_of([[[(0, 1)] * 4]]).largest(row)
