import math
import re

import pytest
from lxml import html
from program import output, refusal

import moses_ext

# "bank" is nearer to "orilla" in the first and to "banco" in the second, by words that no phrase or n-gram reaches.
RIVER = "the wet duck crosses the lake here again late now near bank"
MONEY = "the rich clerk pays the tax here again late now near bank"
HEEDING_CONTEXT = "-weight-overwrite TranslationModel0= 0.2 0.2 0 0 0 1 0 1"
SCRIPT = "<script>alert(1)</script>"


def targets_of(explained, source):
    return {target.text: target for phrase in explained.phrases if phrase.source == source for target in phrase.targets}


def marked(text, marks):
    return [text[start:end] for start, end in marks]


def test_context_changes_the_choice_that_the_explanation_shows(model):
    options = moses_ext.DecoderOptions(flags=tuple(HEEDING_CONTEXT.split()))
    river, money = (moses_ext.explain(model, sentence, options) for sentence in (RIVER, MONEY))
    assert [river.translation, money.translation] == moses_ext.translate(model, [RIVER, MONEY], options)
    assert (river.translation.split()[-1], money.translation.split()[-1]) == ("orilla", "banco")
    assert river.without_context.split()[-1] == money.without_context.split()[-1]
    for explained in (river, money):
        targets = [target for phrase in explained.phrases for target in phrase.targets]
        assert {word for t in targets if t.used_with_context for word in t.text.split()} == set(
            explained.translation.split()
        )
        assert {word for t in targets if t.used_without_context for word in t.text.split()} == set(
            explained.without_context.split()
        )


def test_scores_and_training_pairs_are_those_of_the_corpus(model, rows):
    sentence = "duck bank"
    (pairs,) = moses_ext.similar(model, [sentence], len(rows))
    targets = targets_of(moses_ext.explain(model, sentence, examples=3), "bank")
    assert set(targets) == {"orilla", "banco"}
    for word, target in targets.items():
        behind = [pair for pair in pairs if rows[pair.number - 1][1].endswith(word)]
        assert target.sentences == len(behind)
        assert target.forward == pytest.approx(len(behind) / sum(row[0].endswith("bank") for row in rows))
        assert target.inverse == pytest.approx(1)
        assert target.context["tfidf cosine"] == pytest.approx(behind[0].cosine, abs=1e-5)
        assert [pair.number for pair in target.examples] == [pair.number for pair in behind[:3]]
        for pair in target.examples:
            assert (pair.source, pair.target) == rows[pair.number - 1][:2]
            assert (marked(pair.source, pair.source_marks), marked(pair.target, pair.target_marks)) == (
                ["bank"],
                [word],
            )
    assert sum(target.context["lsi weighted"] for target in targets.values()) == pytest.approx(1, abs=1e-4)


def test_an_untuned_models_entries_score_as_their_features_do(model):
    explained, weights = moses_ext.explain(model, RIVER, top=3), model.system().ini.column_weights()
    assert [(entry.chosen, entry.decoder_rank) for entry in explained.entries] == [(True, 1), (False, 2), (False, 3)]
    for entry in explained.entries:
        assert entry.score == pytest.approx(sum(weights[name] * entry.features[name] for name in weights), abs=1e-3)
    assert explained.meanings["TranslationModel0_4"] == "tfidf cosine"
    assert set(explained.meanings) == set(explained.entries[0].features)


def test_a_hierarchical_model_shows_rules_with_gaps(build):
    model, sentence = build(hierarchical=True), "the wet duck crosses the tax today near bank zebra"
    favouring_gaps = "-weight-overwrite TranslationModel0= 0.2 0.2 0.2 0.2 0 0 0 0.5 0 TranslationModel1= 0"
    options = moses_ext.DecoderOptions(flags=tuple(favouring_gaps.split()))
    explained = moses_ext.explain(model, sentence, options)
    assert [explained.translation] == moses_ext.translate(model, sentence, options)
    assert explained.translation.startswith("el pato mojado cruza el impuesto")
    assert [phrase.source for phrase in explained.phrases if not phrase.targets] == ["zebra"]
    rule = next(phrase for phrase in explained.phrases if "[X1]" in phrase.source)
    (used,) = (target for target in rule.targets if target.used_with_context)
    assert "[X1]" in used.text
    pair = used.examples[0]
    assert " ".join(marked(pair.source, pair.source_marks)).split() == re.sub(r"\[X\d]", "", rule.source).split()
    assert set(explained.meanings) == set(explained.entries[0].features)


@pytest.mark.parametrize("system", ["phrase", "hierarchical"])
def test_with_moses_as_the_decoder_the_same_phrases_are_shown(toy_systems, moses, system):
    options, sentence = moses_ext.DecoderOptions(decoder="moses", moses=moses, threads=1), "the cold clerk pays"
    explained = moses_ext.explain(toy_systems[system], sentence, options)
    assert explained.phrases == moses_ext.explain(toy_systems[system], sentence).phrases


def test_when_moses_decodes_an_attached_system_single_words_are_shown(toy_systems, moses):
    options = moses_ext.DecoderOptions(decoder="moses", moses=moses)
    explained = moses_ext.explain(toy_systems["attached-phrase"], "the boat", options)
    assert [phrase.source for phrase in explained.phrases] == ["the", "boat"]
    used = {target.text for phrase in explained.phrases for target in phrase.targets if target.used_with_context}
    assert used == set(explained.translation.split())


def test_neural_scores_are_shown_before_and_after_tuning(build, tune):
    from moses_ext.neural import NeuralModel

    tuned = tune(build(context=[]))
    model = moses_ext.add_neural(tuned, moses_ext.TrainingSettings(neural_epochs=1, device="cpu"), threads=1)
    before = moses_ext.explain(model, RIVER)
    assert any("tuned without NeuralForward" in note for note in before.notes)
    assert (before.without_context, before.neighbours) == (None, {})

    after = moses_ext.explain(tune(model), RIVER)
    assert after.notes[0] == "This model has no source context." and not any("Neural" in note for note in after.notes)
    assert [after.translation] == moses_ext.translate(model, RIVER)
    for entry in (*before.entries, *after.entries):
        score = NeuralModel.load(model.part("neural-forward")).score(RIVER.split(), [entry.text]).item()
        assert math.isclose(entry.features["NeuralForward"], score, abs_tol=1e-2)


def test_what_makes_the_scores_misleading_is_noted(model, rows):
    assert any("is in the training data" in note for note in moses_ext.explain(model, rows[0][0]).notes)
    unknown = moses_ext.explain(model, "zebra")
    assert any("lsi encoder knows none" in note for note in unknown.notes)
    assert (unknown.translation, unknown.neighbours) == ("zebra", {"tfidf": [], "lsi": []})


def test_the_page_marks_the_difference_and_needs_no_other_file(model, tmp_path):
    assert output("explain", model, RIVER, "--moses-flags", HEEDING_CONTEXT, "--html", tmp_path / "page.html") == ""
    page = html.parse(tmp_path / "page.html").getroot()
    assert sorted(page.xpath("//table[@class='translations']//mark/text()")) == ["banco", "orilla"]
    assert all(
        link.startswith("#") and page.get_element_by_id(link[1:]) is not None for _, _, link, _ in page.iterlinks()
    )


def test_markup_stays_text_on_the_page_and_in_the_terminal(model, tmp_path):
    arguments = "explain", model, f"{SCRIPT} [red] 书 </title>", "--reference", f"{SCRIPT}{{{{ 1 + 1 }}}}\x1b[2J"
    output(*arguments, "--html", tmp_path / "page.html")
    page = html.parse(tmp_path / "page.html").getroot()
    assert not page.xpath("//script | //img")
    assert page.findtext(".//title").startswith(arguments[2])
    assert f'"><img/src=x> {SCRIPT} किताब' in page.xpath("string(//ul[@class='pairs'])")
    assert "{{ 1 + 1 }}" in page.text_content()

    printed = output(*arguments)
    assert arguments[2] in printed and "किताब" in printed
    assert "\x1b" not in printed and "\x9b" not in printed


def test_the_terminal_shows_both_translations_and_the_competitors(model):
    printed, explained = output("explain", model, "duck bank"), moses_ext.explain(model, "duck bank")
    assert re.search(f"Without context +{explained.without_context}\nWith context +{explained.translation}\n", printed)
    for word, target in targets_of(explained, "bank").items():
        assert re.search(f"{target.forward:.3f} +1.000 +{target.context['tfidf cosine']:.3f} .* {word}\n", printed)


def test_a_sentence_typed_under_an_ascii_locale_is_read_as_utf8(model):
    assert output("explain", model, "书".encode().decode("ascii", "surrogateescape")) == output("explain", model, "书")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" "], "has 0 words"),
        (["a " * 101], "has 101 words"),
        (["caf\udce9"], "not valid UTF-8"),
        (["a", "--html", "."], "is a folder"),
    ],
)
def test_refusals(model, arguments, message):
    assert message in refusal("explain", model, *arguments)
