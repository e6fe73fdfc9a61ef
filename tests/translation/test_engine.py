"""The engine's seams: further sources of candidates, and the result that everything is written from."""

import numpy as np
import pytest
from toy import toy_rows, write_rows

import moses_ext
from moses_ext import DecoderOptions, InputError, Model
from moses_ext.model.editing import editing
from moses_ext.training.dev_sets import DevFiles
from moses_ext.training.tuner import tune_draft
from moses_ext.translation.choice import make_choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.sources import Proposal
from moses_ext.translation.translator import translate_lines
from tuning import NbestList, TuningSettings


def results(model, lines, sources=()):
    engine = Engine(Model(model), DecoderOptions(threads=1), sources=sources)
    return list(translate_lines(engine, make_choice(engine), lines, "the test"))


class Glossary:
    """Knows a word that the corpus lacks, and offers nothing for a sentence without it."""

    names = ("Glossary",)

    def propose(self, lists):
        for candidates in lists:
            best = candidates.nbest.hypotheses[0]
            if "otter" in best:
                yield Proposal(NbestList([best.replace("otter", "nutria")], [[-0.5]], np.zeros(1), self.names))
            else:
                yield None


def test_a_further_source_is_tuned_and_its_entries_are_chosen(untuned, tmp_path):
    rows = [row for row in toy_rows(300, seed=5) if "bank" not in row[0]][:80]
    with_otters = [(en.replace("the ", "otter the ", 1), es.replace("el ", "nutria el ", 1)) for en, es, _ in rows[:40]]
    dev = write_rows(tmp_path / "dev", with_otters + [row[:2] for row in rows[40:]])
    model = untuned.copy_to(tmp_path / "model").folder
    with editing(model) as draft:
        files, settings = DevFiles(dev["src"], dev["tgt"]), TuningSettings(iterations=2, nbest=10)
        tune_draft(draft, files, settings, None, None, sources=[Glossary()])

    foreign, decoded = results(model, ["otter the duck follows the boat", "the duck follows the boat"], [Glossary()])
    assert (foreign.text, decoded.text) == ("nutria el pato sigue el barco", "el pato sigue el barco")
    assert foreign.features["Glossary"] == -0.5 and "Glossary" not in decoded.features
    assert "LM0" in decoded.features and "LM0" not in foreign.features
    assert "Neighbours0_0" in foreign.features
    assert foreign.links is None and decoded.links
    with pytest.raises(InputError, match=r"tuned with the feature.*Glossary"):
        results(model, ["the boat"])


@pytest.mark.parametrize("hierarchical", [False, True])
def test_a_result_has_the_links_features_and_score_of_the_chosen_entry(train, tune, hierarchical):
    model, line = tune(train(hierarchical=hierarchical), iterations=1), "the wet duck follows the boat"
    (result,) = results(model, [line])
    assert result.tokens == "el pato mojado sigue el barco".split()
    assert sorted(result.links) == [(0, 0), (1, 2), (2, 1), (3, 3), (4, 4), (5, 5)]
    chosen = moses_ext.explain(model, line).entries[0]
    assert (result.text, result.features, result.score) == (chosen.text, chosen.features, chosen.score)


def test_the_links_of_a_long_line_count_through_its_pieces(tuned):
    (result,) = results(tuned, ["the wet duck follows the boat . " * 30])
    linked = {(result.source_tokens[given], result.tokens[written]) for given, written in result.links}
    assert {("wet", "mojado"), ("duck", "pato"), ("boat", "barco")} <= linked and len(linked) == 6
    assert sorted(given for given, _ in result.links) == list(range(210))
    assert result.features["WordPenalty0"] == -210
