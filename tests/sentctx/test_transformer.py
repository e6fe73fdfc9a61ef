import shutil

import numpy as np
import pytest

from sentctx import ContextError, SentenceSpace, check_kind, transformer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setattr(transformer, "find_spec", lambda name: None)
    with pytest.raises(ContextError, match="pip install sentence-transformers"):
        check_kind(f"st:{MODEL}")


def test_a_pretrained_model_knows_synonyms_and_travels_with_its_space(tmp_path):
    pytest.importorskip("sentence_transformers", reason="the optional sentence-transformers is not installed")
    sentences = [text.split() for text in ("we booked a hotel room", "the doctor &apos;s patient is ill", "")]
    try:
        SentenceSpace.train(f"st:{MODEL}", sentences, "en", tmp_path / "first")
    except ContextError as error:
        pytest.skip(f"the model is not available: {error}")
    space = SentenceSpace.load(shutil.move(tmp_path / "first", tmp_path / "moved"))
    queries = [text.split() for text in ("reserve accommodation", "a physician treats someone sick", "")]
    found = space.similarities(queries)
    assert found[:2].argmax(axis=1).tolist() == [0, 1]
    assert not found[2].any()
    assert not found[:, 2].any()
    assert np.array_equal(space.similarities(queries[:1]), found[:1])
    larger = space.extended(queries[:1], tmp_path / "larger")
    assert larger.similarities(queries[:1])[0, 3] == pytest.approx(1, abs=1e-3)

    (tmp_path / "empty").mkdir()
    with pytest.raises(ContextError, match="Cannot load"):
        SentenceSpace.train(f"st:{tmp_path / 'empty'}", sentences, "en", tmp_path / "other")
