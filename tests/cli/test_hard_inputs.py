"""Faults that users have met in Moses, KenLM, the aligners, sacremoses, sacrebleu and gensim, each with its trigger."""

import json
import math
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from lxml import etree
from program import output, refusal, run

import moses_ext
from moses_ext.text.testsets import read_hypotheses
from tuning import NbestList, TuningSettings, tune

TRAIN = "train --src src --tgt tgt --src-lang en --tgt-lang de --out model --threads 1".split()


def translated(model, text):
    return output("translate", model, "--threads", 1, stdin=text)


def test_a_tiny_corpus_gets_fallback_discounts_and_says_so(save):
    for name in ("src", "tgt"):
        save(name, "a b\na c\nb c\n")
    done = run(*TRAIN, "--lm-order", 3, "--context", "none")
    assert "3-gram discounts; using 0.5, 1 and 1.5" in done.err
    assert translated("model", "a c\n") == "a c\n"


@pytest.mark.parametrize("aligner", ["eflomal", "fast_align"])
def test_an_empty_side_is_skipped_and_later_rows_stay_together(save, aligner):
    save("src", "house\n\nbook\n")
    save("tgt", "haus\nja\nbuch\n")
    assert (
        "Skipped 1 of 3 pairs with an empty side (first: src and tgt, line 2)" in run(*TRAIN, "--aligner", aligner).err
    )
    explained = moses_ext.explain("model", "book")
    assert explained.translation == "buch"
    assert all(map(math.isfinite, explained.entries[0].features.values()))


def test_a_space_in_a_folder_even_behind_a_link_changes_nothing(save, texts, model, monkeypatch):
    Path("my run").mkdir()
    Path("link").symlink_to("my run")
    for code, text in texts.items():
        save(f"my run/{code}", text)
    output(
        "train", "--src", "link/en", "--tgt", "my run/hi", "--src-lang", "en", "--tgt-lang", "hi", "--out", "link/a b"
    )
    assert translated("my run/a b", texts["en"]) == translated(model, texts["en"])
    monkeypatch.chdir("link")
    output("tune", "a b", "--src", "en", "--ref", "hi", "--scorer", "mert", "--iterations", 1)
    assert translated("a b", "Hello\n") == "नमस्ते\n"


def test_double_spaces_and_controls_are_cleaned_and_bad_bytes_refused(save):
    save("src", b"a  b\x01\nc\n")
    save("tgt", "x y\nz\n")
    output(*TRAIN)
    assert list(map(list, moses_ext.Model("model").index.source)) == [["a", "b"], ["c"]]
    before = Path("model/manifest.json").read_bytes()
    save("src", b"a  b\x01\nc \xff\n")
    assert "src, line 2: not valid UTF-8" in refusal(*TRAIN)
    assert Path("model/manifest.json").read_bytes() == before


@pytest.mark.parametrize("scorer", ["mert", "linear", "tlayer:4"])
def test_a_constant_feature_leaves_usable_weights(scorer):
    names, values = ("Distortion0", "LM0", "TM0"), np.array([[0, -1, -5], [0, -2, -1]], float)

    def decode(search):
        totals = values @ [search.weights[name] for name in names]
        return [NbestList(["w x y z", "a b c d"], values, totals, names).take(np.argsort(-totals))] * 10

    start = {"Distortion0": 0.3, "LM0": 0.6, "TM0": 0.1}
    result = tune(decode, [["a b c d"]] * 10, start, TuningSettings(scorer=scorer, iterations=3))
    assert sum(map(abs, result.weights.values())) == pytest.approx(1)
    assert abs(result.weights["LM0"]) + abs(result.weights["TM0"]) > 0.1
    assert result.dev_bleu == pytest.approx(100)


def test_the_earlier_weights_are_kept_when_the_dev_score_falls():
    names, searches = ("LM0", "TM0"), []

    def decode(search):
        """New weights promise the second entry, but make the search lose both."""
        searches.append(search)
        texts = ["a b c d x", "a b c d e"] if search.weights == searches[0].weights else ["v w x y z", "z y x w v"]
        return [NbestList(texts, [[-1, -5], [-2, -1]], [-1.4, -1.9], names)] * 10

    result = tune(decode, [["a b c d e"]] * 10, {"LM0": 0.9, "TM0": 0.1}, TuningSettings(scorer="mert", iterations=3))
    assert result.iterations[1].dev_bleu < result.iterations[0].dev_bleu
    assert result.weights == pytest.approx({"LM0": 0.9, "TM0": 0.1})


@pytest.mark.parametrize("kind", ["model", "hierarchical", "tokenized"])
def test_brackets_bars_and_markers_come_through(request, kind):
    lines = ["see [] and ((( x", "[X] [X][X] [S]", "p ||| q", "p|q", "|", "<s>", "</s>", "<unk>"]
    found = translated(request.getfixturevalue(kind), "\n".join(lines)).removesuffix("\n").split("\n")
    # Unknown words may change places, and known ones bring their neighbours.
    for line, translation in zip(lines, found, strict=True):
        assert set(line.split()) <= set(translation.split())


@pytest.mark.parametrize("kind", ["model", "hierarchical", "tokenized"])
def test_markers_and_separators_in_the_corpus_are_ordinary_words(request, kind, texts):
    last = ["".join(texts[code].splitlines(True)[-3:]) for code in ("en", "hi")]
    assert translated(request.getfixturevalue(kind), last[0]) == last[1]


@pytest.mark.parametrize("kind", ["model", "hierarchical", "tokenized"])
def test_brackets_bars_and_markers_do_not_stop_moses(request, kind, moses_bin):
    model, lines = request.getfixturevalue(kind), 'see [] and ((( x\n[X][X]\n\np ||| q\np|q\n<s>\n<a b="c">\nHello\n'
    by_moses = output("translate", model, "--decoder", "moses", "--moses", moses_bin, stdin=lines)
    assert [sorted(line.split()) for line in by_moses.split("\n")] == [
        sorted(line.split()) for line in translated(model, lines).split("\n")
    ]


def test_hindi_words_stay_whole_and_either_normal_form_translates_alike(trained):
    model = trained("hi", "en")
    assert translated(model, "नमस्ते\n") == "Hello\n"
    precomposed = "ल\u095cका लंबा है।\n"
    assert precomposed != unicodedata.normalize("NFD", precomposed)
    assert translated(model, precomposed + unicodedata.normalize("NFD", precomposed)) == "The boy is tall.\n" * 2


@pytest.mark.parametrize("word", ["ක්\u200dර", "می\u200cروم"])
def test_joiners_survive_the_round_trip(model, word):
    assert translated(model, f"{word}\n") == f"{word}\n"


def test_a_carriage_return_in_a_reference_ends_no_line(save):
    report = json.loads(
        output("evaluate", "--ref", save("ref", "a\rb\n"), save("out", "a b\n"), "--json", "--samples", 1)
    )
    assert (report["sentences"], report["systems"][0]["scores"]["chrf"]["mean"]) == (1, 100)


def test_short_output_is_refused_with_both_names_and_counts(save):
    assert "ref has 3, out has 2" in refusal("evaluate", "--ref", save("ref", "a\nb\nc\n"), save("out", "a\nb\n"))


def test_lsi_vectors_have_one_width_and_an_unseen_word_is_like_nothing(save):
    for name in ("src", "tgt"):
        save(name, "a a\nb b b\n")
    output(*TRAIN)
    output("similar", "model", "--matrix", "cosines.npy", stdin="a\nunseen\n")
    cosines = np.load("cosines.npy")
    assert cosines.shape == (2, 2)
    assert cosines[0, 0] == pytest.approx(1, abs=1e-3) and cosines[0, 1] < 0.01
    assert cosines[1].tolist() == [0, 0]


def test_an_xml_submission_has_lang_and_unwraps_to_its_text(save, model):
    source = '<src lang="en"><p><seg id="1">R&amp;D &lt;b&gt;</seg></p></src>'
    save("test.xml", f'<dataset id="t"><doc id="d" origlang="en">{source}</doc></dataset>')
    output("submit", model, "--testset", "test.xml", "--team", "T", "--out", "out.xml")
    assert dict(etree.parse("out.xml").find("doc/hyp").attrib) == {"lang": "hi", "system": "T"}
    assert read_hypotheses("out.xml") == ["R&D <b>"]


def test_an_sgml_submission_is_escaped_once(save, model):
    save("test.sgm", '<srcset setid="t" srclang="en"><doc docid="d"><seg id="1">p < q</seg></doc></srcset>')
    output("submit", model, "--testset", "test.sgm", "--team", "T", "--out", "out.sgm")
    assert '<seg id="1">p &lt; q</seg>' in Path("out.sgm").read_text()


@pytest.mark.parametrize("kind", ["model", "tokenized"])
def test_a_byte_order_mark_is_no_part_of_the_first_word(request, kind):
    assert translated(request.getfixturevalue(kind), "\ufeffHello\n") == "नमस्ते\n"


@pytest.mark.parametrize("value", ["nan", "inf", "-inf"])
def test_weights_and_features_must_be_finite(save, value):
    save("moses.ini", f"[feature]\nWordPenalty\n[weight]\nWordPenalty0= {value}\n")
    assert f"moses.ini, line 4: '{value}' is not a finite number" in refusal("decode", "-f", "moses.ini")
    save("nbest", f"0 ||| a ||| LM0= -1 ||| -1\n0 ||| b ||| LM0= {value} ||| -2\n")
    assert "nbest, line 2: expected a finite" in refusal(
        "fit", "--nbest", "nbest", "--ref", save("ref", "a\n"), "--out", "s"
    )
