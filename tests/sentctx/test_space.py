import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from sentctx import ContextError, SentenceSpace, check_kind

KINDS = ["lsi", "tfidf", "dae"]
ROUNDING = 1e-3


def lines(*texts):
    return [text.split() for text in texts]


def cosines(queries, vectors):
    unit = [rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (queries, vectors)]
    return unit[0] @ unit[1].T


def test_similarities_are_the_cosines_of_the_encoders_vectors(space, corpus):
    vectors = space.encoder.encode(corpus)
    if space.kind == "tfidf":
        vectors = vectors.to_scipy(space.report["terms"]).toarray()
    found = space.similarities(corpus)
    assert found.dtype == np.float32
    assert found.max() <= 1
    np.testing.assert_allclose(found, cosines(vectors, vectors), atol=ROUNDING)


def test_neighbours_share_the_topic(space):
    queries = lines("the author is reading a novel", "a flight ticket to the airport", "the nurse has a fever cough")
    for topic, (ids, found) in enumerate(space.nearest(queries, 5)):
        assert (ids % 3).tolist() == [topic] * 5
        assert found.tolist() == sorted(found, reverse=True)


def test_rows_have_the_same_bits_in_any_batch_and_on_any_thread(space, corpus):
    queries = [*corpus[:70], [], [word for sentence in corpus for word in sentence]]
    with threadpool_limits(4):
        whole = space.similarities(queries)
    with threadpool_limits(1), ThreadPoolExecutor(4) as pool:
        alone = np.vstack(list(pool.map(space.similarities, ([query] for query in queries))))
    assert np.array_equal(alone, whole)
    assert np.array_equal(np.vstack(list(space.similarity_blocks(iter(queries)))), whole)


def test_a_sentence_without_known_terms_is_like_nothing(space):
    assert not space.similarities([[], ["zzz"]]).any()
    assert space.similarities([]).shape == (0, len(space))


def test_extending_keeps_the_old_scores_and_the_old_folder(space, stored, corpus, tmp_path):
    added = lines("the doctor is reading at the airport", "", "the novel virus x3")
    larger = space.extended(added, tmp_path / "larger")
    assert (len(larger), len(SentenceSpace.load(stored))) == (243, 240)
    assert np.array_equal(larger.similarities(corpus)[:, :240], space.similarities(corpus))
    assert [ids[0] for ids, _ in larger.nearest(added[::2], 1)] == [240, 242]
    assert np.array_equal(space.extended([], tmp_path / "same").similarities(added), space.similarities(added))


def test_tfidf_learns_the_words_of_added_sentences(corpus, tmp_path):
    space = SentenceSpace.train("tfidf", corpus, "en", tmp_path / "old")
    larger = space.extended(lines("quarks spin", "gluons bind"), tmp_path / "new")
    assert larger.similarities([["gluon"]])[0, -2:] == pytest.approx([0, 0.5**0.5], abs=ROUNDING)


def test_tfidf_by_hand(tmp_path):
    space = SentenceSpace.train("tfidf", lines("cat dog", "cat"), "en", tmp_path)
    dog = (1 + np.log(3 / 2)) ** 0.5  # cat weighs 1
    expected = [dog / np.hypot(1, dog), 0]
    assert space.similarities([["dogs"]])[0] == pytest.approx(expected, abs=ROUNDING)


@pytest.mark.parametrize("length", [5, 100])
def test_lsi_equals_a_full_decomposition(tmp_path, length):
    random = np.random.default_rng(0)
    matrix = random.permuted(np.tile(np.arange(140) < length, (300, 1)), axis=1).astype(float)
    sentences = [[f"w{term}" for term in np.flatnonzero(row)] for row in matrix]
    space = SentenceSpace.train("lsi", sentences, "xx", tmp_path, paper=True)
    vectors = matrix @ np.linalg.svd(matrix)[2][:128].T
    np.testing.assert_allclose(space.similarities(sentences), cosines(vectors, vectors), atol=ROUNDING)


@pytest.mark.parametrize("kind", KINDS)
def test_figure_1_of_the_paper(kind, tmp_path):
    sentences = lines("we could not book the room in time", "i want to write the book in time")
    space = SentenceSpace.train(kind, sentences, "en", tmp_path)
    verb, noun = space.similarities(lines("i am reading a nice book"))[0]
    assert noun > verb


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("texts", [["book"], ["a a", "b b b"], ["it is", "it is"], ["it is", "", "we are"]])
def test_tiny_corpora_of_stop_words_train(kind, texts, tmp_path):
    space = SentenceSpace.train(kind, lines(*texts), "en", tmp_path)
    expected = [float(bool(text)) for text in texts]
    assert space.similarities(lines(*texts)).diagonal() == pytest.approx(expected, abs=ROUNDING)


@pytest.mark.parametrize("kind", KINDS)
def test_the_papers_terms_may_be_none(kind, tmp_path):
    space = SentenceSpace.train(kind, lines("it is .", ""), "en", tmp_path, paper=True)
    assert space.similarities(lines("it is .")).tolist() == [[0, 0]]


def test_using_a_stored_space_imports_no_training_library(stored):
    program = "import sys, sentctx; sentctx.SentenceSpace.load(sys.argv[1]).similarities([['novel']]); "
    program += "print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", program, stored], capture_output=True, text=True, check=True)
    assert {"torch", "gensim", "sklearn", "scipy", "numpy"} & set(run.stdout.split()) == {"numpy"}


def test_damaged_files_are_refused_by_name(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "copy")
    for path in list(folder.iterdir()):
        whole = path.read_bytes()
        for length in (0, 20, len(whole) - 1):
            path.write_bytes(whole[:length])
            with pytest.raises(ContextError, match=path.name):
                SentenceSpace.load(folder)
        path.write_bytes(whole)
    (folder / "space.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ContextError, match=r"space\.json has format 99"):
        SentenceSpace.load(folder)


def test_failed_training_leaves_nothing_and_harms_nothing(stored, corpus, tmp_path):
    with pytest.raises(ContextError, match="in use"):
        SentenceSpace.train("lsi", corpus[:3], "en", stored)
    with pytest.raises(ContextError, match="no sentences"):
        SentenceSpace.train("lsi", [], "en", tmp_path / "space")
    with pytest.raises(TypeError):
        SentenceSpace.train("lsi", ["not split"], "en", tmp_path / "space")
    assert len(SentenceSpace.load(stored)) == len(corpus)
    assert not list(tmp_path.iterdir())


def test_kinds_and_devices_are_checked():
    assert check_kind(" LSI") == "lsi"
    for kind in ("lda", "", "st", "st:", "lsi:x"):
        with pytest.raises(ContextError, match="lsi, dae, tfidf, st:NAME"):
            check_kind(kind)
    for device in ("abacus", "cuda:99"):
        with pytest.raises(ContextError, match=device):
            check_kind("dae", device)
