"""The neural products as they are built elsewhere: by clang, and for processors other than x86."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from moses_ext.native import _core

NATIVE = Path(__file__).resolve().parents[2] / "moses_ext" / "native"
PROGRAM = r"""
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>
#include "neural/integer_factor.h"
#ifdef NOT_X86
#undef __x86_64__
#endif
#include "neural/integer_factor.cpp"

// Reads the left factor and the right one, and writes their product. Rows of odd lengths start at unaligned addresses.
int main(int, char** words) {
  size_t rows = std::stoul(words[1]), terms = std::stoul(words[2]), columns = std::stoul(words[3]);
  std::vector<float> left(rows * terms), right(terms * columns), product(rows * columns);
  for (auto factor : {&left, &right})
    if (std::fread(factor->data(), sizeof(float), factor->size(), stdin) != factor->size()) return 1;
  IntegerFactor factor({right.data(), terms, columns, ptrdiff_t(columns), 1});
  factor.multiply({left.data(), rows, terms, ptrdiff_t(terms), 1},
                  {product.data(), rows, columns, ptrdiff_t(columns), 1},
                  {product.data(), rows, columns, ptrdiff_t(columns), 1});
  std::fwrite(product.data(), sizeof(float), product.size(), stdout);
}
"""


@pytest.mark.skipif(not _core.has_integer_products(), reason="this processor lacks AVX2")
@pytest.mark.parametrize(("compiler", "flags"), [("clang++", []), ("c++", ["-DNOT_X86"])])
def test_integer_products_are_right_at_any_address(tmp_path, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    program = tmp_path / "product"
    command = [compiler, "-std=c++20", "-O2", *flags, f"-I{NATIVE}", "-xc++", "-", "-o", program]
    subprocess.run(command, input=PROGRAM.encode(), check=True)
    rows, terms, columns = 21, 301, 37
    random = np.random.default_rng(1)
    left = random.standard_normal((rows, terms), dtype=np.float32)
    right = random.standard_normal((terms, columns), dtype=np.float32)

    sizes = map(str, (rows, terms, columns))
    run = subprocess.run([program, *sizes], input=left.tobytes() + right.tobytes(), capture_output=True, check=True)

    product = np.frombuffer(run.stdout, np.float32).reshape(rows, columns)
    np.testing.assert_allclose(product, left @ right, atol=0.02)
