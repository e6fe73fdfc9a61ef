"""What changes above EXACT_UP_TO sentence pairs, shown on a small corpus by lowering that size."""

import numpy as np
import pytest
from toy import probabilities, write_rows

import moses_ext
from moses_ext.index import lookup

COSINE, WEIGHTED = 4, 5
INPUT = ["bank", "w7", "w8"]


@pytest.fixture
def scores(tmp_path, monkeypatch):
    """The scores of the translations of "bank": two frequent ones, and three that occur once."""
    monkeypatch.setattr(lookup, "EXACT_UP_TO", 100)
    targets = ["orilla" if n % 4 == 0 else "banco" for n in range(800)] + ["rare1", "rare2", "rare3"]
    rows = [(f"bank w{n} w{n + 1}", f"{target} t{n} t{n + 1}", "0-0 1-1 2-2") for n, target in enumerate(targets)]
    files = write_rows(tmp_path / "train", rows)

    def under(rule_limit):
        settings = moses_ext.TrainingSettings(tokenized=True, context=["tfidf"], rule_limit=rule_limit)
        model = moses_ext.train(tmp_path / str(rule_limit), src_lang="en", tgt_lang="es", settings=settings, **files)
        found = probabilities(model.table_maker.tables([INPUT])[0].pairs)
        return {target: own for (source, target), (own, _) in found.items() if source == "bank"}

    return under


def test_a_frequent_source_keeps_its_commonest_pairs_and_their_nearest_occurrences(scores):
    exact, sampled = scores(0), scores(2)
    assert len(exact) == 5
    assert sampled.keys() == {"banco", "orilla"}
    for target, own in sampled.items():
        assert own[: COSINE + 1] == pytest.approx(exact[target][: COSINE + 1], rel=1e-5)
        assert own[WEIGHTED] == pytest.approx(exact[target][WEIGHTED], rel=0.05)
    assert np.log(sampled["banco"][COSINE]) == pytest.approx(1, abs=1e-3)
