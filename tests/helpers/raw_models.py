"""Fixtures: models that the command line trains on a few awkward English-Hindi pairs."""

from pathlib import Path

import pytest
from program import output

PAIRS = [
    ("The café is open.", "कैफ़े खुला है।"),
    ("The door is open.", "दरवाज़ा खुला है।"),
    ("The boy is tall.", "लड़का लंबा है।"),
    ("Hello friend", "नमस्ते दोस्त"),
    ("Hello", "नमस्ते"),
    ("A <s> tag", "एक <s> टैग"),
    ("A ||| sign", "एक ||| चिह्न"),
    ("Not </s> or <unk>", "नहीं </s> या <unk>"),
]


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a file in the working folder, which is the test's own."""
    monkeypatch.chdir(tmp_path)

    def save(name, content):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture(scope="session")
def texts():
    return {code: "".join(f"{pair[side]}\n" for pair in PAIRS) for side, code in enumerate(("en", "hi"))}


@pytest.fixture(scope="session")
def trained(texts, tmp_path_factory):
    def trained(source, target, *options):
        folder = tmp_path_factory.mktemp("trained")
        for code, text in texts.items():
            (folder / code).write_bytes(text.encode())
        files = ["--src", folder / source, "--tgt", folder / target, "--out", folder / "model"]
        output("train", "--src-lang", source, "--tgt-lang", target, *files, "--threads", 1, *options)
        return folder / "model"

    return trained


@pytest.fixture(scope="session")
def model(trained):
    return trained("en", "hi")


@pytest.fixture(scope="session")
def hierarchical(trained):
    return trained("en", "hi", "--hierarchical")


@pytest.fixture(scope="session")
def tokenized(trained):
    return trained("en", "hi", "--tokenized")
