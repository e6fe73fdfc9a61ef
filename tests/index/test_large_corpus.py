"""What changes above EXACT_UP_TO sentence pairs, shown on a small corpus by lowering that size."""

import numpy as np
import pytest
from toy import probabilities, toy_rows, write_rows

import moses_ext
from moses_ext.index import lookup
from moses_ext.training.adding import corpus_to_join, note_pairs
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.selection import Selection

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


@pytest.fixture(scope="module")
def toy_files(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("toy") / "train", toy_rows(400, seed=1))


def train_as_if_large(folder, files, monkeypatch, rule_limit=100):
    monkeypatch.setattr(lookup, "EXACT_UP_TO", 100)
    settings = moses_ext.TrainingSettings(tokenized=True, rule_limit=rule_limit)
    return moses_ext.train(folder, src_lang="en", tgt_lang="es", settings=settings, **files)


def test_a_compact_model_is_smaller_and_translates_alike(toy_files, tmp_path, monkeypatch):
    compact, exact = (train_as_if_large(tmp_path / str(limit), toy_files, monkeypatch, limit) for limit in (100, 0))
    for role in ("lm", "context0"):
        assert sum(compact.manifest.part(role).sizes.values()) < 0.9 * sum(exact.manifest.part(role).sizes.values())
    lines = [source for source, _, _ in toy_rows(30, seed=2) if "bank" not in source]
    assert moses_ext.translate(compact, lines) == moses_ext.translate(exact, lines)


def test_an_addition_is_a_compact_models_nearest_pair_before_and_after_a_merge(toy_files, tmp_path, monkeypatch):
    model, line = train_as_if_large(tmp_path / "model", toy_files, monkeypatch), "the duck the boat the clerk the river"
    files = CorpusFiles.typed([(line, "el pato el barco el empleado el río")], "typed")
    note_pairs(model, files, files.read("en", "es"), corpus_to_join(model, None), Selection())
    for merge in (False, True):
        opened = moses_ext.add(model, merge=True) if merge else moses_ext.Model(model)
        ((rows, cosines),) = opened.table_maker.tables([line.split()])[0].neighbours
        assert (rows[0], cosines[0], bool(opened.unmerged)) == (400, pytest.approx(1, abs=2e-3), not merge)
