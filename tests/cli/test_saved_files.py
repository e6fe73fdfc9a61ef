"""Each command gives the same result on files as editors and archives leave them."""

import gzip
import hashlib
import unicodedata
from pathlib import Path

import pytest
from program import output, refusal, run

import moses_ext

SAVED = {
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "no last newline": lambda text: text.removesuffix("\n").encode(),
    "blank end": lambda text: f"{text} \n\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}
TRAIN = "train --src en --tgt hi --src-lang en --tgt-lang hi --out model --threads 1".split()
ARPA = "\\data\\\nngram 1=4\n\n\\1-grams:\n-1\t<unk>\n0\t<s>\n-1\t</s>\n-1\t{}\n\n\\end\\\n"


@pytest.fixture(params=SAVED.values(), ids=SAVED)
def resave(request):
    return request.param


def contents(folder):
    model = moses_ext.Model(folder)
    roles = model.manifest.parts.keys() - {"segments"}  # those are kept as they were written
    files = [(role, path) for role in roles for path in model.part(role).rglob("*") if path.is_file()]
    return {
        (role, path.relative_to(model.part(role))): hashlib.sha1(path.read_bytes()).digest() for role, path in files
    }


def test_a_corpus(save, texts, model, resave):
    save("en", resave(unicodedata.normalize("NFD", texts["en"]).replace(" ", "\xa0 ")))
    save("hi", texts["hi"])
    output(*TRAIN)
    assert contents("model") == contents(model)


def test_a_development_set(save, model):
    def tuned(folder):
        moses_ext.Model(model).copy_to(folder)
        output("tune", folder, "--src", "en", "--ref", "hi", "--scorer", "mert", "--iterations", 1, "--nbest", 5)
        return moses_ext.Model(folder).manifest.tuned

    dev = {"en": "The boy is open.\nHello door\n", "hi": "लड़का खुला है।\nनमस्ते दरवाज़ा\n"}
    for code, text in dev.items():
        save(code, text)
    clean = tuned("clean")
    save("en", SAVED["windows"](dev["en"] + "\n"))
    save("hi", SAVED["gzip"](dev["hi"].removesuffix("\n")))
    assert tuned("resaved") == clean


def test_references_and_outputs(save, resave):
    def scores(ref, out):
        return output("evaluate", "--ref", save("ref", ref), save("out", out), "--samples", 5)

    ref, out = "a b c d e\n\nf g h\n", "a b c d x\n\nf g\n"
    assert scores(resave(ref), out) == scores(ref, resave(out)) == scores(ref, out)


def test_a_reference_in_another_normal_form_is_pointed_out(save):
    done = run("evaluate", "--ref", save("ref", "a\ncafe\u0301\n"), save("out", "a\ncaf\xe9\n"), "--samples", 1)
    assert "(first: sentence 2), words differ from the reference only in Unicode normal form" in done.err


@pytest.mark.parametrize(
    ("word", "warned"), [("caf\xe9", False), ("%(Name)s", False), ("Café", True), ("e\u0301", True)]
)
def test_a_language_model_in_another_spelling_is_pointed_out(save, texts, word, warned):
    for code, text in texts.items():
        save(code, text)
    done = run(*TRAIN, "--context", "none", "--lm", save("lm", ARPA.format(word)))
    assert (done.status, "will never match" in done.err) == (0, warned)


@pytest.mark.parametrize(
    ("en", "hi", "message"),
    [
        ("a\nb\n", "x\n", "en has 2, hi has 1"),
        ("", "", "no usable sentence pair in en and hi"),
        ("a\rb\r", "x\ry\r", "en: its lines end in CR alone"),
        ("a\n".encode("utf-16"), "x\n", "en, line 1: "),
        (None, "x\n", "Cannot read en"),
    ],
)
def test_a_refused_corpus_writes_nothing(save, en, hi, message):
    if en is not None:
        save("en", en)
    save("hi", hi)
    assert message in refusal(*TRAIN)
    assert not Path("model").exists()


def test_nbest_lists_with_their_references_and_extra_features(save, resave):
    def fitted(how):
        lists = "".join(f"{n} ||| w x y z ||| LM0= -1 ||| -1\n{n} ||| a b c d ||| LM0= -1 ||| -1\n" for n in range(2))
        files = "--nbest", save("nbest", how(lists)), "--extra", save("extra", how("-9\n-1\n" * 2))
        output("fit", *files, "--ref", save("ref", how("a b c d\n" * 2)), "--scorer", "mert", "--out", "scorer")
        return output("rerank", *files, "--scorer", "scorer")

    assert fitted(resave) == "a b c d\n" * 2


def test_an_nbest_file_with_old_line_ends_is_refused(save):
    save("nbest", "0 ||| a ||| LM0= -1 ||| -1 ||| 0-0\r0 ||| b ||| LM0= -2 ||| -2 ||| 0-0\r")
    assert "end in CR alone" in refusal("fit", "--nbest", "nbest", "--ref", save("ref", "b\n"), "--out", "scorer")
