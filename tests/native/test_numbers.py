"""The reading of numbers where the C++ library has no from_chars for them, as on macOS."""

import shutil
import subprocess
from pathlib import Path

import pytest

NATIVE = Path(__file__).resolve().parents[2] / "moses_ext" / "native"
PROGRAM = r"""
#include <charconv>
#include <cstdio>
#include <string>
#include <version>
#undef __cpp_lib_to_chars
#include "common/text.h"

int main(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    try {
      std::printf("%.17g\n", parse_number<double>(words[i]));
    } catch (const std::invalid_argument&) {
      std::puts("refused");
    }
  }
}
"""
NUMBERS = ["0.1", "-1.25e-7", "1E3", ".5", "5.", "-inf", "4e-320", "0.12345678901234567890123"]
OTHERS = ["", "-", "+1", " 1", "1,5", "1e", "0x10", "nan", "1e999", "1e-999", "1.2.3"]


@pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")
def test_the_stand_in_takes_what_from_chars_takes(tmp_path):
    program = tmp_path / "numbers"
    subprocess.run(
        ["c++", "-std=c++20", f"-I{NATIVE}", "-xc++", "-", "-o", program], input=PROGRAM.encode(), check=True
    )
    lines = subprocess.run([program, *NUMBERS, *OTHERS], capture_output=True, text=True, check=True).stdout.split()
    assert list(map(float, lines[: len(NUMBERS)])) == list(map(float, NUMBERS))
    assert lines[len(NUMBERS) :] == ["refused"] * len(OTHERS)
