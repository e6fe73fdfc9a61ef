"""The checks that stand in for checksums: whole folders pass, and a damaged file is named."""

import shutil

import numpy as np
import pytest
from toy import index_of, toy_rows

from moses_ext import ModelError
from moses_ext.index.checking import check_index
from moses_ext.lm.checking import check_language_model
from moses_ext.lm.kneser_ney import estimate
from moses_ext.lm.storage import save_language_model
from moses_ext.native import invariants
from moses_ext.text.numbered import NumberedText

# The unaligned words give frequent phrases several translations, and the rules an empty one.
ROWS = [*toy_rows(60, seed=1), *[("so the boat", "pues el barco ya", "1-1 2-2")] * 12, ("no", "links", "")]
CHECKS = {"phrases": check_index, "rules": check_index, "lm": check_language_model}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    index_of(folder / "phrases", ROWS)
    index_of(folder / "rules", ROWS, hierarchical=True, empty_targets=True)
    save_language_model(estimate(NumberedText.of(row[1].split() for row in ROWS)), folder / "lm")
    return folder


@pytest.mark.parametrize("block", [50, invariants.BLOCK])
@pytest.mark.parametrize("part", CHECKS)
def test_a_whole_part_passes_in_blocks_of_any_size(whole, part, block, monkeypatch):
    monkeypatch.setattr(invariants, "BLOCK", block)
    assert CHECKS[part](whole / part) is None


@pytest.mark.parametrize("order", [1, 2, 8])
def test_the_parts_of_a_one_word_corpus_pass(tmp_path, order):
    index_of(tmp_path / "index", [("a", "x", "0-0")])
    save_language_model(estimate(NumberedText.of([["x"]]), order), tmp_path / "lm")
    assert check_index(tmp_path / "index") is None
    assert check_language_model(tmp_path / "lm") is None


def damaged_forms(path):
    content = path.read_bytes()
    size = np.load(path).nbytes if path.suffix == ".npy" else len(content)
    half = size // 2
    if not half:
        return
    yield content[:-half] + bytes(half)
    yield content[:-size] + bytes(half) + content[half - size :]
    yield content[:-half] + b"\xff" * half
    yield content[:-half] + np.random.default_rng(0).bytes(half)
    yield content[:-half]
    yield bytes(len(content))


@pytest.mark.parametrize("part", CHECKS)
def test_each_damaged_file_is_named(whole, part, tmp_path):
    folder = shutil.copytree(whole / part, tmp_path / part)
    for path in sorted(folder.rglob("*.*")):
        content = path.read_bytes()
        for damaged in list(damaged_forms(path)):
            path.write_bytes(damaged)
            with pytest.raises(ModelError, match=path.name):
                CHECKS[part](folder)
        path.unlink()
        with pytest.raises(ModelError, match=path.name):
            CHECKS[part](folder)
        path.write_bytes(content)


def test_two_swapped_suffixes_are_noticed(whole, tmp_path):
    folder = shutil.copytree(whole / "phrases", tmp_path / "index")
    suffixes = np.load(folder / "suffixes.npy")
    suffixes[[0, 40]] = suffixes[[40, 0]]  # both start with "the"
    np.save(folder / "suffixes.npy", suffixes)
    with pytest.raises(ModelError, match=r"suffixes.npy is damaged: it does not sort"):
        check_index(folder)
