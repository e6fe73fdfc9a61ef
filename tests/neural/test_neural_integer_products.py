import itertools

import numpy as np
import pytest
import torch

from moses_ext.native._core import IntegerFactor, has_integer_products
from moses_ext.neural.integer_products import product

pytestmark = pytest.mark.skipif(not has_integer_products(), reason="this processor lacks AVX2")

LAYOUTS = {
    "by rows": lambda matrix: matrix,
    "by columns": lambda matrix: matrix.T.contiguous().T,
    "with gaps": lambda matrix: torch.stack([matrix, matrix + 1], dim=2)[:, :, 0],
}


def assert_near_the_product(result, left, right):
    """Each entry, beside the lengths of its own row and column."""
    left, right = left.double(), right.double()
    bounds = 2e-4 * left.norm(dim=1, keepdim=True) * right.norm(dim=0)
    assert result.shape == bounds.shape
    assert ((result - left @ right).abs() <= bounds).all()


@pytest.mark.parametrize(("of_left", "of_right"), list(itertools.product(LAYOUTS, repeat=2)))
def test_any_shape_and_layout_gives_the_product(of_left, of_right):
    torch.manual_seed(0)
    for rows, terms, columns in itertools.product((0, 1, 5, 16, 67), (0, 1, 7, 256, 513), (0, 1, 9, 16, 35)):
        left, right = torch.randn(rows, terms), torch.randn(terms, columns)
        assert_near_the_product(product(LAYOUTS[of_left](left), LAYOUTS[of_right](right)), left, right)


@pytest.mark.parametrize("terms", [0, 3, 600])
@pytest.mark.parametrize("shape", [(20,), (6, 20)])
def test_an_addend_counts_once(terms, shape):
    torch.manual_seed(0)
    left, right, addend = torch.randn(6, terms), torch.randn(terms, 20), torch.randn(shape)
    torch.testing.assert_close(product(left, right, addend), product(left, right) + addend)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_neither_equal_values_nor_lone_ones_overflow(layout):
    left = torch.cat([torch.ones(1, 1000), -torch.ones(1, 1000), torch.eye(2, 1000), -torch.eye(2, 1000)])
    torch.testing.assert_close(product(layout(left), layout(left.T)), left @ left.T, rtol=1e-3, atol=0)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_small_row_is_as_exact_as_a_large_one(layout):
    torch.manual_seed(0)
    sizes = torch.tensor([0, 1e-12, 1, 1e12])
    left, right = sizes[:, None] * torch.randn(4, 100), torch.randn(100, 4) * sizes
    assert_near_the_product(product(layout(left), layout(right)), left, right)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_a_value_that_is_not_finite_shows_in_its_row_alone(layout, value):
    left = torch.ones(3, 40)
    left[1, 20] = value
    assert product(layout(left), torch.ones(40, 2)).isfinite().tolist() == [[True] * 2, [False] * 2, [True] * 2]


def test_matrices_that_do_not_fit_are_refused():
    def zeros(*shape):
        return np.zeros(shape, np.float32)

    right = IntegerFactor(zeros(3, 4))
    for left, addend, result in [
        (zeros(2, 5), zeros(2, 4), zeros(2, 4)),
        (zeros(2, 3), zeros(1, 4), zeros(2, 4)),
        (zeros(2, 3), zeros(2, 4), zeros(2, 3)),
        (zeros(2, 3), zeros(2, 4), zeros(4, 2).T),
    ]:
        with pytest.raises(ValueError, match="do not fit"):
            right.multiply(left, addend, result)
