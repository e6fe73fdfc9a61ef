import random

import pytest

from sentctx import SentenceSpace

TOPICS = [
    "reading novel author library chapter poem story writer",
    "hotel flight ticket travel airport luggage journey passport",
    "doctor fever vaccine patient nurse virus cough clinic",
]


@pytest.fixture(scope="session")
def corpus():
    """Sentence i is about topic i % 3."""
    chance = random.Random(0)
    return [
        ["the", *chance.sample(TOPICS[i % 3].split(), chance.randint(3, 5)), f"x{chance.randrange(40)}", "."]
        for i in range(240)
    ]


@pytest.fixture(scope="session", params=["lsi", "tfidf", "dae"])
def stored(request, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my space")
    SentenceSpace.train(request.param, corpus, "en", folder, device="cpu")
    return folder


@pytest.fixture
def space(stored):
    return SentenceSpace.load(stored)
