import os
from pathlib import Path

import pytest
from hypothesis import settings

# Fixtures that the tests of several packages share.
pytest_plugins = ["moses_systems", "raw_models", "software", "toy_models"]

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "moses-reference").is_dir():
        pytest.skip("the reference data in ../shared is not here")
    return folder


@pytest.fixture(scope="session")
def moses_bin():
    if not os.environ.get("MOSES_BIN"):
        pytest.skip("MOSES_BIN does not name a real Moses")
    return Path(os.environ["MOSES_BIN"])
