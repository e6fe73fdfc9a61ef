"""Entries of several sources in one list, where each lacks the others' features."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from tuning import (
    NbestList,
    Scorer,
    TuningError,
    TuningSettings,
    agreement,
    fit,
    format_nbest,
    mbr_choice,
    read_nbest,
    tune,
)
from tuning.inputs import Inputs
from tuning.metrics.bleu import BLEU

DECODER = NbestList(["a", "b"], [[-1, -2], [-3, -4]], [-5, -6], ("lm", "shared"))
FOREIGN = NbestList(["c", "b", "c"], [[7, 8], [9, 10], [0, 0]], [3, 2, 1], ("shared", "match"))
JOINED = (
    "0 ||| a  ||| lm= -1 shared= -2 match= absent ||| -5\n"
    "0 ||| b  ||| lm= -3 shared= -4 match= 10 ||| -6\n"
    "0 ||| c  ||| lm= absent shared= 7 match= 8 ||| absent\n"
)
REFERENCE = "a b c d e f"


def test_joining_unites_entries_and_columns():
    joined = DECODER.joined(FOREIGN)
    assert format_nbest(0, joined) == JOINED
    assert joined.absent.tolist() == [[False, False, True], [False, False, False], [True, False, False]]
    assert joined.absent_totals.tolist() == [False, False, True]
    assert DECODER.joined(DECODER).absent is DECODER.joined(DECODER).absent_totals is None


def test_the_marks_survive_every_change(tmp_path):
    (tmp_path / "lists").write_text(JOINED)
    (joined,) = read_nbest(tmp_path / "lists")
    assert format_nbest(0, joined) == JOINED
    changed = joined.with_features(["length"], [1, 1, 1]).take([2, 1])
    assert changed.absent.tolist() == [[True, False, False, False], [False] * 4]
    assert changed.absent_totals.tolist() == [True, False]
    assert np.isnan(changed.columns(("match", "lm"))).tolist() == [[False, True], [False, False]]


def test_an_absent_value_counts_as_the_lists_mean_and_is_flagged():
    joined = DECODER.joined(FOREIGN)
    inputs = Inputs.of([DECODER, joined], relative=False)
    assert inputs.varying == ("lm", "shared", "match", "(lacks (total))", "(lacks match)")
    assert inputs.values(joined, BLEU).tolist() == [[-1, -2, 9, 0, 1], [-3, -4, 10, 0, 0], [-2, 7, 8, 1, 0]]
    assert inputs.values(DECODER, BLEU)[:, -1].tolist() == [1, 1]


def decoded(sentences, seed):
    rng = np.random.default_rng(seed)
    texts = ["a b c d x x", "a b c d x y", "a b c d y x", "a b c d y y"]
    scores = -np.sort(rng.uniform(1, 9, (sentences, 4)))
    return [NbestList(texts, row[:, None], row, ("lm",)) for row in scores]


def with_matches(lists, good=REFERENCE):
    """Two sentences in three get two entries of a source whose own score tells which of them is `good`."""
    foreign = NbestList(["z z z z z z", good], [[-9], [-2]], [0, 0], ("match",))
    return [nbest_list.joined(foreign) if number % 3 else nbest_list for number, nbest_list in enumerate(lists)]


def picks(scorer, lists, mbr=None):
    return [nbest_list.hypotheses[scorer.choose(nbest_list, mbr)] for nbest_list in lists]


@pytest.mark.parametrize("changes", [{}, {"scorer": "mert"}, {"scorer": "gn", "criterion": "br", "l1": 1e-4}])
def test_the_scorer_learns_to_pick_a_better_source(changes, tmp_path):
    fit([with_matches(decoded(30, 0))], [[REFERENCE]] * 30, TuningSettings(**changes)).save(tmp_path / "scorer")
    chosen = picks(Scorer.load(tmp_path / "scorer"), with_matches(decoded(12, 1)))
    assert [text == REFERENCE for text in chosen] == [False, True, True] * 4


def test_a_worse_source_is_passed_over():
    scorer = fit([with_matches(decoded(30, 0), good="q")], [[REFERENCE]] * 30)
    assert np.isfinite(scorer.mbr_scale)
    assert all(text.startswith("a b c d") for text in picks(scorer, with_matches(decoded(12, 1), good="q")))


def test_only_a_network_that_learned_of_them_chooses_entries_without_a_total():
    centre = NbestList(["a b c d e f"], [[99]], [0], ("lm",))
    variants = [centre.hypotheses[0].replace(word, "x") for word in "abcdef"]
    lists = [NbestList(variants, [[-1]] * 6, [-1] * 6, ("lm",)).joined(centre)]
    assert mbr_choice(lists[0].hypotheses, [-1] * 6 + [-99]) == 6
    assert mbr_choice(lists[0].hypotheses, lists[0].totals) != 6
    linear = fit([decoded(4, 0)], [["a b c d x x"]] * 4, TuningSettings(scorer="mert"))
    for scorer in (linear, replace(linear, network=None), Scorer(Inputs.of(lists, relative=True), None)):
        assert scorer.score(lists[0])[6] == -np.inf
        assert centre.hypotheses[0] not in picks(scorer, lists, mbr=False) + picks(scorer, lists, mbr=True)
        with pytest.raises(TuningError, match="No entry has a total"):
            scorer.choose(lists[0].take([6]))


def test_tuning_takes_other_sources_after_the_search():
    references, settings = [[REFERENCE]] * 30, TuningSettings(scorer="linear", iterations=1)
    result = tune(lambda search: decoded(30, 0), references, {"lm": 1}, settings, extra_features=with_matches)
    assert picks(result.scorer, with_matches(decoded(3, 1)))[1:] == [REFERENCE] * 2
    with pytest.raises(TuningError, match="absent values"):
        tune(lambda search: with_matches(decoded(30, 0)), references, {"lm": 1}, settings)


@pytest.mark.parametrize(("best_entry", "names"), [(REFERENCE, ("lm", "match")), ("q", ("lm",))])
def test_a_dispensable_source_stays_only_if_it_helps(best_entry, names):
    references, settings = [[REFERENCE]] * 30, TuningSettings(scorer="linear", iterations=1)
    source = {"extra_features": partial(with_matches, good=best_entry), "dispensable": ["match"]}
    result = tune(lambda search: decoded(30, 0), references, {"lm": 1}, settings, **source)
    assert result.scorer.names == names


def test_agreement_with_a_list_follows_its_totals():
    first, second = "abcdefgh", "stuvwxyz"
    nbest = NbestList([first, second], [[0], [0]], [-1, -3], ("lm",))
    # The totals are two spreads apart, and the texts share nothing.
    share = 1 / (1 + np.exp(-2))
    assert agreement([second, first, "0123"], nbest) == pytest.approx([1 - share, share, 0], abs=1e-4)
