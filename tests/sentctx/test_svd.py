import sys

import numpy as np
import pytest
from scipy import sparse

from sentctx.svd import leading_vectors


def of_rank(rank, rows, columns):
    random = np.random.default_rng(1)
    return sparse.csc_matrix((random.random((rows, rank)) @ random.random((rank, columns))).astype(np.float32))


def test_without_gensim_the_vectors_span_the_matrix(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    matrix = of_rank(5, 60, 90)
    vectors = leading_vectors(matrix, 16, 2, seed=3)
    assert vectors.shape == (60, 5)
    assert vectors @ (vectors.T @ matrix) == pytest.approx(matrix.toarray(), abs=1e-3)


@pytest.mark.parametrize("shape", [(40, 60, 90), (5, 60, 90), (9, 10, 90), (9, 90, 10)])
def test_they_are_gensim_s_vectors(monkeypatch, shape):
    pytest.importorskip("gensim")
    expected = leading_vectors(of_rank(*shape), 16, 2, seed=3)
    monkeypatch.setitem(sys.modules, "gensim", None)
    assert leading_vectors(of_rank(*shape), 16, 2, seed=3) == pytest.approx(expected, abs=1e-5)
