import pytest
from names import names, unrelated

from moses_ext.text.numbered import NumberedText
from moses_ext.unknown.casings import Casings
from moses_ext.unknown.mining import mine
from moses_ext.unknown.shapes import Casing, casing_of, is_word, letters_of
from moses_ext.unknown.transliteration import Transliterator

NAMES, NOISE = names(150, seed=1), unrelated(450, seed=2)


@pytest.fixture(scope="module")
def mined():
    return mine(NAMES + NOISE)


def test_transliterations_are_told_from_three_times_as_many_other_pairs(mined):
    assert len(mined.keys() & set(NAMES)) >= 0.95 * len(NAMES)
    assert len(mined.keys() & set(NOISE)) <= 0.03 * len(NOISE)


def test_each_source_letter_gets_its_piece(mined):
    for (source, target), pieces in mined.items():
        assert len(pieces) == len(source) and "".join(pieces) == target
    plain = [pair for pair in NAMES if pair in mined and "h" not in pair[0]]
    assert sum(mined[pair] == list(pair[1]) for pair in plain) >= 0.95 * len(plain)


def test_next_to_nothing_is_mined_where_there_is_nothing():
    assert len(mine(NOISE)) < 20
    assert mine([]) == mine([("a", "я" * 20)]) == {}


def test_unseen_names_are_spelled_by_a_stored_model(mined, tmp_path):
    Transliterator.learn(mined, [target for _, target in NAMES + NOISE]).save(tmp_path)
    transliterator = Transliterator.load(tmp_path)
    unseen = [pair for pair in names(40, seed=9) if pair not in NAMES]
    assert sum(next(iter(transliterator.spellings(source))) == target for source, target in unseen) >= len(unseen) - 2
    assert sum(transliterator.spellings("shokima").values()) == pytest.approx(1)
    assert transliterator.spellings("shókima") == transliterator.spellings("shokima")
    assert transliterator.spellings("zokima") == {}


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("we met *anna", Casing.SMALL),
        ("we met *東京", Casing.SMALL),
        ('" *Anna came', Casing.FIRST),
        ("So . *Anna came", Casing.FIRST),
        ("Then *Anna came", Casing.CAPITAL),
        ("we met *Anna-Lena", Casing.CAPITAL),
        ("we met Anna *Berg", Casing.AMONG_CAPITALS),
        ("the *U.N. met", Casing.ACRONYM),
        ("the *UNESCO met", Casing.CAPITAL),
        ("WE MET *ANNA", Casing.CAPITAL),
        ("an *iPhone", Casing.MIXED),
    ],
)
def test_casing(marked, expected):
    position = [word[0] for word in marked.split()].index("*")
    assert casing_of(marked.replace("*", "").split(), position) is expected


@pytest.mark.parametrize("token", ["", "h1n1", "%s", "max_len", "notes.txt", "&quot;", "三百", "a" * 41])
def test_what_is_no_word(token):
    assert not is_word(token)


def test_hangul_syllables_come_apart_into_letters():
    assert len(letters_of("한국")) == 6


def test_casings_are_those_of_first_occurrences_however_the_corpus_grew():
    written = [line.split() for line in ("We met Anna", "the UN met anna", "we met Bo and an iPad")]
    tokens = [[word.lower() for word in words] for words in written]
    at_once = Casings.of_no_text().extended(NumberedText.of(tokens), written)
    grown = Casings.of_no_text().extended(NumberedText.of(tokens[:1]), written[:1])
    grown = grown.extended(NumberedText.of(tokens), written[1:])
    by_word = {word: grown[number] for number, word in enumerate(NumberedText.of(tokens).words)}
    assert [by_word[word] for word in ("anna", "un", "ipad")] == [Casing.CAPITAL, Casing.ACRONYM, Casing.MIXED]
    assert grown.first.tolist() == at_once.first.tolist()
    assert grown.inner_words.tolist() == at_once.inner_words.tolist() == [4, 3]
