"""What a corpus teaches about its words, and where its sentences end."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moses_ext.text.learned.scanning import Scanner, clean
from moses_ext.text.learned.sentences import sentence_ranges
from moses_ext.text.learned.word_rules import WordRules, learn_word_rules

STEMS = ["kita", "mana", "tewi", "xeiya", "hane", "wiki", "neka", "paru"]


def words(line, corpus=(), language="en"):
    return list(Scanner(learn_word_rules(corpus, language)).scan(line).words)


def test_a_symbol_is_a_letter_where_words_keep_it():
    corpus = [f"{stem}+ +{stem[::-1]} {stem[:2]}+{stem[1:]}" for stem in STEMS] * 3
    assert words("+ya p+ta ik+ 1+1", corpus, "hch") == ["+ya", "p+ta", "ik+", "1", "+", "1"]


def test_a_symbol_that_joins_whole_words_or_comes_and_goes_is_none():
    corpus = [f"{stem} {other} {stem}+{other} '{stem}' {stem}" for stem in STEMS for other in STEMS[:2]]
    assert words("ya+ta 'ik'", corpus, "hch") == ["ya", "+", "ta", "'", "ik", "'"]


def test_a_piece_that_leans_on_many_words_is_a_clitic():
    corpus = [f"{stem} ki'{stem} {stem[:2]}'{stem[2:]}" for stem in STEMS]
    assert words("Ki’ruma ru'ma", corpus, "xx") == ["Ki’", "ruma", "ru'ma"]


def test_an_abbreviation_keeps_its_full_stop_inside_a_line():
    corpus = ["siehe usf. hier", "und usf. da", "oder usf. dort", "das ist gut. ja", "gut so"]
    assert words("usf. gut. usf.", corpus, "xx") == ["usf.", "gut", ".", "usf", "."]


def test_a_leading_dot_belongs_to_its_name():
    assert words("a .txt (*.py) .NET end .Next") == ["a", ".txt", "(", "*", ".py", ")", ".NET", "end", ".", "Next"]


def test_an_unknown_han_word_is_cut_into_known_ones_if_it_can_be():
    def cut(vocabulary):
        return list(Scanner(WordRules("zh"), vocabulary).scan("图书馆").words)

    assert cut({"图", "图书", "馆"}) == ["图书", "馆"]
    assert cut({"图书"}) == cut({"图书", "馆", "图书馆"}) == ["图书馆"]


@pytest.mark.parametrize(
    "language, corpus, is_one_number",
    [("en", [], False), ("fr", [], True), ("en", ["10 000"] * 9, True), ("fr", ["10.000"] * 9, False)],
)
def test_the_corpus_and_else_the_language_says_whether_spaces_group_digits(language, corpus, is_one_number):
    assert (words("25 000", corpus, language) == ["25 000"]) == is_one_number


@pytest.mark.parametrize(
    "language, sentences",
    [
        ("en", ["Dr. Who met J. Smith at 5 p.m. in the U.S. Senate.", "Really?", "Yes!"]),
        ("en", ['He said "Stop. Go home."', "Then (it was late. Very late) he left."]),
        ("en", ["1. Open file.txt... and wait. then go"]),
        ("de", ["Am 3. Mai kam er.", "Gut."]),
        ("hi", ["वह आया।", "फिर गया।"]),
        ("ja", ["雨だ。", "「行く。帰る。」と言った。"]),
    ],
)
def test_sentence_ends(language, sentences):
    rules = learn_word_rules([], language)
    line = Scanner(rules).scan(" ".join(sentences))
    found = ["".join(line.words[part.start : part.stop]) for part in sentence_ranges(line, rules.ordinal_periods)]
    assert found == [sentence.replace(" ", "") for sentence in sentences]


pieces = st.sampled_from([*" \t\xa0'’.+-%1a字กA", "%s", "{n}", "1,000", "http://a.b/c"])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(pieces | st.characters(codec="utf-8", exclude_characters="<&"), max_size=15).map("".join))
def test_words_and_gaps_join_up_to_the_line(text):
    """Tags and entities are kept apart from the words."""
    text = clean(f"x {text} y")
    line = Scanner(WordRules("xx", initial="+", final="+'", clitics=["'a"])).scan(text)
    joined = "".join(gap + word for gap, word in zip(line.gaps, line.words, strict=True))
    assert list(filter(None, joined.split(" "))) == list(filter(None, text.split(" ")))
    assert all(token.split() == [token] for token in line.tokens)
