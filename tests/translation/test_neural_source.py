"""The neural model has seen adjectives change sides, which the decoder is forbidden to do."""

from dataclasses import replace

import numpy as np
import pytest
from toy import toy_rows, write_rows

import moses_ext
from moses_ext import DecoderOptions
from moses_ext.explanation.page import to_html
from moses_ext.model.editing import editing
from moses_ext.neural import NeuralSettings, train_neural
from moses_ext.neural.finds import Find, Finder
from moses_ext.submission.description import describe
from moses_ext.translation.choice import make_choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.neural_source import NeuralSource

SENTENCE, TRANSLATION = "the wet frog follows the cold lake", "el sapo mojado sigue el lago frío"
MONOTONE = ("-distortion-limit", "0")


@pytest.fixture(scope="module")
def model(train, tune, data, untuned, tmp_path_factory):
    words = {
        (source.split()[int(link.split("-")[0])], target.split()[int(link.split("-")[1])], "0-0")
        for source, target, links in toy_rows(300, seed=1)
        for link in links.split()
    }
    model = train(write_rows(tmp_path_factory.mktemp("words") / "train", sorted(words) * 2), context=())
    index, settings = untuned.index, NeuralSettings(epochs=5, width=24, learning_rate=0.02, dropout=0.0, device="cpu")

    def build(folder):
        train_neural(list(index.source), list(index.target), folder, settings, alignment=index.alignment, threads=1)

    with editing(model.folder) as draft:
        draft.add_part("neural-forward", build)
    return tune(moses_ext.Model(model.folder), DecoderOptions(flags=MONOTONE), iterations=1, nbest=5)


def test_a_translation_that_the_decoder_cannot_reach_is_found_and_chosen(model):
    assert list(moses_ext.Translator(model, rerank=False).translate(SENTENCE)) != [TRANSLATION]
    assert moses_ext.translate(model, [SENTENCE, ""]) == [TRANSLATION, ""]


def test_it_works_beside_moses(model, moses):
    assert moses_ext.translate(model, [SENTENCE], DecoderOptions(decoder="moses", moses=moses)) == [TRANSLATION]


def test_a_given_translation_binds_the_search(model):
    line = SENTENCE.replace("frog", '<n translation="tritón">frog</n>')
    (translation,) = moses_ext.translate(model, [line], DecoderOptions(flags=("-xml-input", "exclusive")))
    assert "tritón" in translation and "sapo" not in translation


@pytest.mark.parametrize(("times_in_source", "times", "is_kept"), [(1, 1, True), (1, 2, False), (2, 2, True)])
def test_a_find_that_loops_is_dropped_unless_its_source_does(model, monkeypatch, times_in_source, times, is_kept):
    source, tokens = SENTENCE.split() * times_in_source, TRANSLATION.split() * times
    find = Find(source, tokens, 0, np.eye(len(tokens), dtype=np.float32), (range(len(tokens)), [0] * len(tokens)))
    monkeypatch.setattr(NeuralSource, "_finds", lambda *_: [[find]])
    entries = moses_ext.explain(model, " ".join(source), top=50).entries
    assert any("neural, left to right" in entry.origins for entry in entries) == is_kept


def test_a_model_that_was_tuned_without_the_coverage_reward_searches_without_it(model, monkeypatch, tmp_path):
    rewards = []

    def noting_finder(parts, source, guides, reward):
        rewards.append(reward)
        return Finder(parts, source, guides, reward)

    older = model.copy_to(tmp_path / "older")
    with editing(older.folder) as draft:
        draft.update(tuned=replace(draft.manifest.tuned, rewards_coverage=False))
    monkeypatch.setattr("moses_ext.translation.neural_source.Finder", noting_finder)
    for folder in (older.folder, model.folder):
        moses_ext.translate(folder, [SENTENCE])
    assert [reward > 0 for reward in rewards] == [False, True]


def test_explain_says_where_each_entry_came_from(model):
    explained = moses_ext.explain(model, SENTENCE, top=50)
    chosen, *others = explained.entries
    assert "neural, left to right" in chosen.origins and "decoder" not in chosen.origins
    assert "LM0" not in chosen.features and chosen.features["NeuralForward"] < 0
    assert all(("decoder" in entry.origins) == ("LM0" in entry.features) for entry in others)
    assert "decoder, rank 1" in to_html(explained)


def test_the_description_names_the_search(model):
    engine = Engine(model, DecoderOptions())
    text = describe(engine, make_choice(engine))
    assert "add their own translations" in text and "unconstrained" not in text
