"""An attached system gets the tokens of the tokeniser that made its corpus."""

import pytest
from script_tokens import SAMPLES
from toy import write_rows

from moses_ext.text.fixed.fitting import fitting_tokeniser
from moses_ext.text.fixed.tokenising import Tokeniser


def cut(language, line, tokeniser):
    return Tokeniser(language, moses_compatible=True, moses_tokeniser=tokeniser).tokenise(line).cased


@pytest.mark.parametrize(("language", "line", "printed"), SAMPLES)
def test_tokens_equal_the_scripts(language, line, printed):
    assert cut(language, line, "tokenizer.perl") == printed.split()


def test_hyphens_are_split_on_request():
    assert cut("en", "a well-off ex- -3", "tokenizer.perl -a") == "a well @-@ off ex- -3".split()


@pytest.mark.parametrize("tokeniser", ["tokenizer.perl", "sacremoses"])
@pytest.mark.parametrize("language", ["en", "hi", "ta", "zh", "ca"])
def test_a_corpus_shows_its_tokeniser(language, tokeniser):
    corpus = [cut(language, line, tokeniser) for code, line, _ in SAMPLES if code == language]
    assert fitting_tokeniser([language], [corpus]) == tokeniser


def test_one_last_abbreviation_does_not_outweigh_the_viramas():
    hindi = [printed.split() for language, _, printed in SAMPLES if language == "hi"]
    assert fitting_tokeniser(["en", "hi"], [[["at", "5", "p.m."]], hindi]) == "tokenizer.perl"


def test_attach_records_the_tokeniser(systems, attach, odd, odd_data):
    def tokens_after(row):
        files = write_rows(odd() / "corpus", [*odd_data.rows[:20], row])
        model = attach(systems["phrase"], files, tokenized=False, context=())
        return model.read("well-off 5 p.m.", "a line", 1).tokens

    assert tokens_after(("the p.m.", "el", "0-0")) == ["well-off", "5", "p.m."]
    assert tokens_after(("the @-@ boat", "el", "0-0")) == ["well", "@-@", "off", "5", "p.m", "."]
