import pytest
import torch

from moses_ext.native._core import Guide, NeuralSearch
from moses_ext.neural import finds
from moses_ext.neural.finds import Finder, Guides

SOURCES = [["two", "red", "cow"], ["house", "one"], ["three", "&amp;", "cow", "one"]]

pytestmark = pytest.mark.parametrize("model", ["forward", "r2l"], indirect=True)


def texts(found):
    return [" ".join(find.tokens) for find in found]


def covered(parts, given, pieces):
    aligned = parts.lexicon.evidence(torch.tensor([given]).long(), torch.tensor([pieces]).long()).aligned
    return aligned.sum(1).clamp(max=1).sum().item()


@pytest.mark.parametrize("reward", [0, 0.7])
def test_the_search_scores_a_path_as_torch_does(model, reward):
    parts, (given, _), no_guide = model.parts, model.parts.pieces(SOURCES[0], []), Guide([], [])
    search = NeuralSearch(parts.ensemble, given, parts.example_pieces(given), no_guide, len(parts.subwords), reward)
    (paths,) = search.run(no_guide, [0], 4)
    assert len(paths) == 4
    for score, pieces, _ in paths:
        words = parts.subwords.decode(pieces[::-1] if model.direction == "r2l" else pieces)
        expected = model.score_plainly(SOURCES[0], [" ".join(words)]).item()
        expected -= reward * (len(given) - covered(parts, given, pieces))
        assert score * (len(pieces) + 1) == pytest.approx(expected, abs=1e-3)


def test_a_shortlist_of_half_the_pieces_still_has_the_translation(model, monkeypatch):
    whole = list(map(model.translate, SOURCES))
    monkeypatch.setattr(finds, "_COMMON_PIECES", 0)
    assert list(map(model.translate, SOURCES)) == whole


@pytest.mark.parametrize("source", [*SOURCES, []])
def test_lanes_give_together_what_each_gives_alone_or_after_another(model, source):
    def finder():
        return Finder(model.parts, source, Guides(["घर घर दो"], [1.0]))

    used = finder()
    together = texts(used.finds([0, 1], 3))
    assert together == texts(finder().finds([0], 3) + finder().finds([1], 3))
    assert together == texts(used.finds([0], 3) + used.finds([1], 3))
    assert bool(together) == bool(source)


def test_a_guide_draws_the_search_to_its_ngrams(model):
    guides = Guides(["गाय घर दो"], [1.0])
    finder = Finder(model.parts, SOURCES[0], guides)
    assert [texts(finder.finds([weight], 3))[0] for weight in (0, 5)] == ["गाय लाल दो", "गाय घर दो"]
    assert texts(Finder(model.parts, SOURCES[0], Guides()).finds([5], 3, guides))[0] == "गाय घर दो"


def test_a_reward_for_coverage_brings_back_a_word_that_was_left_out(model):
    guides = Guides(["गाय दो"], [1.0])
    best = [texts(Finder(model.parts, SOURCES[0], guides, reward).finds([5], 3))[0] for reward in (0, 20)]
    assert best[0] == "गाय दो"
    assert "लाल" in best[1].split()


def test_a_find_has_word_links(model):
    (find,) = Finder(model.parts, SOURCES[0], Guides()).finds([0], 1)
    assert find.links() == [(0, 2), (1, 1), (2, 0)]
