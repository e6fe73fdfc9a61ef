import subprocess
import tracemalloc

import numpy as np

from tuning import DenseNetwork, mbr, mbr_choice, read_nbest
from tuning.metrics.bleu import BLEU, Bleu


def test_a_long_list_is_compared_in_blocks_with_the_same_result(monkeypatch):
    rng = np.random.default_rng(0)
    texts = list(dict.fromkeys(" ".join(rng.choice(list("abcd"), 8)) for _ in range(300)))
    scores, table_sizes = rng.normal(size=len(texts)), []

    class Watched(Bleu):
        def pairwise_gains(self, hypotheses, references):
            table_sizes.append(len(hypotheses) * len(references))
            return super().pairwise_gains(hypotheses, references)

    monkeypatch.setattr(mbr, "_PAIRS_AT_ONCE", 2000)
    expected = (BLEU.pairwise_gains(texts, texts) @ np.exp(0.1 * scores)).argmax()
    assert mbr_choice(texts, scores, 0.1, size=1000, metric=Watched()) == expected != scores.argmax()
    assert max(table_sizes) <= 2000


def test_a_wide_network_scores_a_long_list_in_little_memory():
    network = DenseNetwork(np.zeros((1000, 1)), np.zeros(1000), np.zeros(1000), 0.0, np.ones(1))
    inputs = np.arange(10_000.0)[:, None]
    tracemalloc.start()
    scores = network.score(inputs)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert scores.tolist() == inputs.ravel().tolist()
    assert peak < 8 * 1000 * 10_000


def test_mbr_prefers_the_centre_until_the_scale_is_sharp():
    texts, scores = ["x y z", "a b c d e", "a b c d", "b c d"], [0, -0.1, -0.1, -0.1]
    assert mbr_choice(texts, scores) == 2
    assert mbr_choice(texts, scores, scale=100) == mbr_choice(texts, scores, size=1) == 0


def test_mbr_counts_a_repeated_text_once_and_the_first_wins_a_tie():
    assert mbr_choice(["a", "b", "b"], [0, 0, 0]) == 0


def test_mbr_reproduces_moses(shared, moses_bin, tmp_path):
    folder = shared / "moses-reference"
    command = [
        moses_bin / "moses",
        "-f",
        "phrase/moses.ini",
        "-n-best-list",
        tmp_path / "nbest",
        "200",
        "distinct",
    ]
    subprocess.run([*command, "-i", "input.en"], cwd=folder, check=True, capture_output=True)
    chosen = [nbest.hypotheses[mbr_choice(nbest.hypotheses, nbest.totals)] for nbest in read_nbest(tmp_path / "nbest")]
    assert chosen == [line.strip() for line in (folder / "phrase/mbr").read_text().splitlines()]
