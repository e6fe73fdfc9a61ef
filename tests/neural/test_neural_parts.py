from collections import Counter

import numpy as np
import pytest
import torch

from moses_ext.native._core import Guide
from moses_ext.neural.corpus import Corpus, Side
from moses_ext.neural.lexicon import Lexicon
from moses_ext.neural.links import links_by_strength
from moses_ext.neural.muon import orthogonalised
from moses_ext.neural.network import Network
from moses_ext.neural.objective import inconsistency
from moses_ext.neural.recurrence import run_lstm
from moses_ext.neural.softmax import AdaptiveSoftmax
from moses_ext.neural.spelling import SharedSpelling
from moses_ext.neural.subwords import END, Subwords
from moses_ext.neural.trainer import rate_share


class Letters:
    def split(self, word):
        return [ord(letter) for letter in word]


def test_subwords_keep_unseen_text_and_rank_by_frequency():
    subwords = Subwords.learn(Counter(cat=9), Counter({"&apos;s": 5, "katze": 2}), 100)
    assert (subwords.split("&apos;s"), subwords.split("katze")) == ([1], [2])
    words = ["cats", "क्\u200dष", "你好", "</s>", "ﬁ"]
    (pieces,) = subwords.encode([words])
    assert END not in pieces
    assert subwords.decode(pieces) == words


@pytest.mark.parametrize("backwards", [False, True])
def test_word_links_spread_over_pieces(backwards):
    sides = Side([["z"], ["ab", "c"]], Letters()), Side([["z"], ["x", "yw"]], Letters(), backwards)
    corpus = Corpus.align(*sides, np.array([[0, 0], [0, 1], [1, 0]]), np.array([0, 1, 3]))
    source, target, links = corpus.batch(np.array([1]), with_links=True)
    assert {chr(source[0, s]) + chr(target[0, t]) for t, s in links[0].nonzero()} == {"ay", "bw", "cx"}
    assert "".join(map(chr, target[0, :-1])) == ("wyx" if backwards else "xyw")


def test_the_lexicon_leaves_a_pairs_own_links_out():
    lexicon = Lexicon.count(np.array([1, 1, 1, 2]), np.array([3, 3, 4, 4]), size=5)
    source, target = torch.tensor([[1, 2]]), torch.tensor([[3, 4]])
    whole = lexicon.evidence(source, target).translation[0]
    np.testing.assert_allclose(whole, [[2 / 3, 0], [1 / 3, 1]], rtol=1e-6)
    assert lexicon.evidence(source, target, torch.eye(2)[None]).translation.tolist() == [[[0.5, 0], [0.5, 0]]]


def test_the_adaptive_softmax_is_a_distribution():
    size, noise = 2500, torch.Generator().manual_seed(0)
    softmax, embeddings = AdaptiveSoftmax(size, 4), torch.randn(size, 4, generator=noise)
    hidden = torch.randn(1, 4, generator=noise)
    each = softmax(hidden.expand(size, 4), torch.arange(size), embeddings)[0].detach()
    assert each.exp().sum().item() == pytest.approx(1, abs=1e-4)


def test_the_mixture_is_a_distribution_where_the_lexicon_covers_the_source():
    """Copying END is ruled out, so only that share of the probability is missing."""
    network, lexicon = Network(8, 4).eval(), Lexicon.count(np.array([0, 1, 1]), np.array([2, 3, 4]), size=8)
    source, target = torch.tensor([[1, END]] * 8), torch.arange(8)[:, None]
    with torch.no_grad():
        network.gates.weight.zero_()
        network.gates.bias.zero_()
        scores, _, prediction, _ = network(source, target, lexicon.evidence(source, target))
    assert scores.exp().sum().item() == pytest.approx(1 - prediction.pointer[0, 0, 1].item() / 3, abs=1e-5)


@pytest.mark.parametrize(("batch", "steps", "width"), [(3, 5, 10), (1, 1, 2), (2, 4, 37)])
def test_the_recurrence_has_the_states_and_gradients_of_torchs_own(batch, steps, width):
    torch.manual_seed(0)
    lstm, inputs = torch.nn.LSTM(6, width, batch_first=True), torch.randn(batch, steps, 6, requires_grad=True)
    ours, wanted, pull = run_lstm(lstm, inputs), lstm(inputs)[0], torch.randn(batch, steps, width)
    gradients = [torch.autograd.grad(states, [inputs, *lstm.parameters()], pull) for states in (ours, wanted)]
    torch.testing.assert_close(ours, wanted)
    torch.testing.assert_close(*gradients)


def test_a_piece_moves_those_that_are_spelled_like_it():
    spellings = ["▁hund", "▁hunde", "▁hunden", "文件", "文本", "中文", "▁katz", ""]
    embeddings = torch.zeros(len(spellings), 2, requires_grad=True)
    spelling = SharedSpelling(spellings, embeddings)
    (embeddings[0, 0] + embeddings[3, 1]).backward()
    spelling.gather_gradient()
    spelling.steps += spelling.steps.grad
    spelling.spread_steps()
    assert (embeddings > 0).tolist() == [[True, False]] * 3 + [[False, True]] * 3 + [[False, False]] * 2
    assert not spelling.steps.any()


def test_two_readings_of_a_batch_are_inconsistent_only_under_dropout():
    network, lexicon = Network(40, 4, dropout=0.3), Lexicon.count(np.array([1, 2]), np.array([3, 30]), size=40)
    source, target = torch.tensor([[1, 2, END], [2, 2, END]] * 2), torch.tensor([[3, 30, END], [39, 4, END]] * 2)
    batch = source, target, lexicon.evidence(source, target)
    assert inconsistency(network.train()(*batch)) > 0.1
    assert inconsistency(network.eval()(*batch)) < 1e-6


def test_muon_evens_out_singular_values():
    values = torch.linalg.svdvals(orthogonalised(torch.tensor([[10.0, 0], [0, 0.5], [0, 0]])))
    assert values.min() > 0.6 and values.max() < 1.3


def test_the_rate_rises_and_then_falls_to_zero():
    assert [rate_share(done) for done in (0.02, 0.04, 0.52, 1, 1.1)] == pytest.approx([0.5, 1, 0.5, 0, 0])


def test_an_ngram_has_the_probability_of_the_sentences_that_hold_it():
    guide = Guide([[5, 5, 6], [5, 7], [8]], [0.75, 0.24, 0.01])
    # 8 is too unlikely to count, and ending counts only after what it follows.
    assert dict(guide.bonuses(9, 9, 9)) == pytest.approx({5: 0.99, 6: 0.75, 7: 0.24})
    assert dict(guide.bonuses(5, 9, 9)) == pytest.approx({5: 0.99 + 0.75, 6: 2 * 0.75, 7: 2 * 0.24})
    assert dict(guide.bonuses(7, 5, END))[END] == pytest.approx(3 * 0.24)


def test_equal_tokens_are_linked_one_to_one_and_weak_ties_not_at_all():
    strengths = np.array([[0.3, 0.0, 0.4], [0.0, 0.01, 0.0], [0.0, 0.0, 0.5]], np.float32)
    assert links_by_strength(["⟨0⟩", "to", "⟨0⟩"], ["⟨0⟩", "bis", "⟨0⟩"], strengths) == [(0, 0), (2, 2)]
