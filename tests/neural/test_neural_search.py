import pytest
import torch

from moses_ext.neural import finds
from moses_ext.neural.finds import Request, find_translations
from moses_ext.neural.guides import Guides
from moses_ext.neural.search import beam_search

SOURCES = [["two", "red", "cow"], [], ["house", "one"], ["three", "&amp;", "cow", "one"]]

pytestmark = pytest.mark.parametrize("model", ["forward", "r2l"], indirect=True)


def texts(found):
    return [[" ".join(find.tokens) for find in own] for own in found]


def test_the_search_scores_a_path_as_the_list_feature_does(model):
    parts, (given, _) = model.parts, model.parts.pieces(SOURCES[0], [])
    with torch.inference_mode():
        found = beam_search(
            parts.networks, parts.lexicon, [given], parts.excerpts([given]), Guides.stacked([{}]), [0], 4
        )
    (paths,) = found[0]
    assert len(paths) == 4
    for path in paths:
        words = parts.subwords.decode(path.pieces[::-1] if model.direction == "r2l" else path.pieces)
        score = model.score(SOURCES[0], [" ".join(words)]).item()
        assert path.score * (len(path.pieces) + 1) == pytest.approx(score, abs=1e-3)


def test_a_batch_gives_what_each_sentence_and_lane_gives_alone(model, monkeypatch):
    requests = [Request(source, ["घर घर दो"], [1.0]) for source in SOURCES]
    together = texts(find_translations(model.parts, requests, [0, 1], 3))
    monkeypatch.setattr(finds, "_MOST_CELLS", 1)
    plain, guided = (texts(find_translations(model.parts, requests, [weight], 3)) for weight in (0, 1))
    assert together == [first + second for first, second in zip(plain, guided, strict=True)]
    assert together[1] == []


def test_a_guide_draws_the_search_to_its_ngrams(model):
    request = Request(SOURCES[0], ["गाय घर दो"], [1.0])
    plain, guided = (texts(find_translations(model.parts, [request], [weight], 3))[0][0] for weight in (0, 5))
    assert (plain, guided) == ("गाय लाल दो", "गाय घर दो")


def test_a_find_has_word_links(model):
    ((find,),) = find_translations(model.parts, [Request(SOURCES[0])], [0], 1)
    assert find.links() == [(0, 2), (1, 1), (2, 0)]
