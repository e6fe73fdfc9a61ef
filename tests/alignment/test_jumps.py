import numpy as np
import pytest
from toy import write_rows

from moses_ext.alignment.jumps import distortion_limit_for
from moses_ext.alignment.links import Alignment


def swapped_halves(half, pairs=10):
    """Pairs whose translation starts with the second half of the source."""
    links = [(source, (source + half) % (2 * half)) for source in range(2 * half)]
    return Alignment(np.array(links * pairs, np.uint8), np.arange(pairs + 1) * len(links))


@pytest.mark.parametrize(("half", "limit"), [(1, 6), (4, 8), (6, 12)])
def test_the_limit_allows_the_jumps_of_the_corpus(half, limit):
    assert distortion_limit_for(swapped_halves(half)) == limit


def test_a_rare_long_jump_does_not_widen_the_limit():
    assert distortion_limit_for(Alignment.joined([swapped_halves(1, pairs=100), swapped_halves(6, pairs=2)])) == 6


@pytest.mark.parametrize(("tokenized", "limit"), [(False, 8), (True, 6)])
def test_only_a_raw_model_takes_its_limit_from_the_corpus(train, tmp_path, tokenized, limit):
    links = " ".join(f"{source}-{(source + 4) % 8}" for source in range(8))
    rows = [(f"{word} is by the old mill on wheels", f"viejo molino con ruedas {word}s queda cerca del", links)
            for word in ("ant", "bee", "cat", "dog", "eel")]  # fmt: skip
    model = train(write_rows(tmp_path / "swapped", rows), tokenized=tokenized, context=["none"])
    assert f"[distortion-limit]\n{limit}\n" in model.manifest.ini
