import random
import subprocess
import sys
from collections import Counter
from itertools import pairwise

import pytest
import sentencepiece

from moses_ext.neural.corpus import Side
from moses_ext.neural.subwords import Subwords


@pytest.fixture(scope="module")
def words():
    draw = random.Random(1)
    return ["".join(draw.choices("aaabbcdeßक<>/s", k=draw.randint(1, 12))) for _ in range(600)]


@pytest.fixture(scope="module")
def subwords(words):
    return Subwords.learn({}, Counter(words[:400]), 200)


def cuts_of(subwords, words, times, dropout):
    pieces, starts = subwords.split_at_random(words, [times] * len(words), dropout, seed=1)
    return [pieces[start:end].tolist() for start, end in pairwise(starts)]


def test_without_dropout_the_cuts_are_the_usual_ones(words, subwords):
    words = [*words, "", "▁", "a▁b", "</s>", "<unk>", "<0x41>", "ab猫ab", "a" * 501]
    assert cuts_of(subwords, words, 1, dropout=0.0) == [subwords.split(word) for word in words]


def test_each_cut_is_as_likely_as_under_sentencepieces_dropout(words, subwords):
    peer = sentencepiece.SentencePieceProcessor(model_proto=subwords.serialized)
    times = 20_000  # The peer cannot be seeded. The tolerance is six standard deviations of a difference.
    for word in words[:5]:
        ours = Counter(tuple(subwords.order[cut].tolist()) for cut in cuts_of(subwords, [word], times, dropout=0.2))
        theirs = Counter(map(tuple, peer.encode([word] * times, enable_sampling=True, alpha=0.2, num_threads=1)))
        assert max(abs(ours[cut] - theirs[cut]) for cut in ours | theirs) < 0.03 * times


def test_random_pieces_spell_the_same_words_and_follow_the_seed():
    sentences = [["banana", "bandana", "cabana"]] * 50
    subwords = Subwords.learn({}, {"banana": 9, "bandana": 9, "cabana": 9}, 20)
    usual, cut, again, other = (
        Side(sentences, subwords, dropout=dropout, seed=seed)
        for dropout, seed in ((0, 1), (0.2, 1), (0.2, 1), (0.2, 2))
    )
    assert len(usual.pieces) < len(cut.pieces) and cut.pieces.tolist() == again.pieces.tolist() != other.pieces.tolist()
    assert [subwords.decode(cut[row]) for row in range(50)] == sentences


def test_a_seed_gives_the_same_cuts_in_another_process():
    program = """
from moses_ext.neural.subwords import Subwords
subwords = Subwords.learn({}, {"banana": 9, "bandana": 9}, 20)
print(subwords.split_at_random(["banana", "bandana"], [50, 50], 0.2, seed=1)[0].tolist())
"""
    first, second = (subprocess.check_output([sys.executable, "-c", program]) for _ in range(2))
    assert first == second
