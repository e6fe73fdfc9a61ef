"""A few pairs are enough to teach how the target is spaced, spelled and capitalised."""

import unicodedata

import pytest
from teaching import teach, translated

import moses_ext

TAUGHT = {
    "+ is a vowel": ("es hch", [("todavía no", "akuxi+"), ("el agua es buena", "ha aix+ p+ane")]),
    "' ends words": ("es bzd", [("nuestra casa", "Sa' ù"), ("yo voy", "Ye' mía")]),
    "curly apostrophe": ("de en", [("Es ist nicht hier", "It’s not here"), ("Annas Haus", "Anna’s house")]),
    "colon in a word": ("en fi", [("The decision of the EU", "EU:n päätös")]),
    "middle dot": ("en ca", [("installation", "instal·lació")]),
    "gershayim": ("en he", [("Doctor", "ד״ר")]),
    "particles": ("en ko", [('the "file"', '"파일"을'), ("50% is", "50%가")]),
    "units": ("de en", [("5 €", "€5"), ("6 Fuß 6 Zoll groß", "6'6\" tall")]),
    "placeholder in a compound": ("en de", [("%(app)s administration", "%(app)s-Administration")]),
    "closing tag": ("en de", [("Enter the <strong>name</strong>.", "Geben Sie den <strong>Namen</strong> ein.")]),
    "entity": ("en fr", [("Terms &amp; conditions", "Termes &amp; conditions")]),
    "no-break spaces": ("en fr", [("Really?", "Vraiment\u202f?"), ('Say "yes"', "Dites «\xa0oui\xa0»")]),
    "no French spaces in Canada": ("en fr", [("Really?", "Vraiment?")]),
    "Japanese": ("en ja", [("I eat rice.", "私はご飯を食べます。"), ("_File", "ファイル(_F)")]),
    "Thai": ("en th", [("I eat rice", "ฉันกินข้าว")]),
    "precomposed letters": ("en bn", [("time", "সম\u09df")]),
    "decomposed letters": ("en vi", [("language", unicodedata.normalize("NFD", "tiếng"))]),
    "own digits": ("en mr", [("page 25", "पान २५")]),
}


@pytest.mark.parametrize("languages, pairs", TAUGHT.values(), ids=TAUGHT)
def test_a_taught_pair_comes_back(tmp_path, languages, pairs):
    model = teach(tmp_path, languages, pairs)
    assert [(source, translated(model, source)) for source, _ in pairs] == pairs


def test_entities_are_letters(tmp_path):
    model = teach(tmp_path, "en fr", [("The coffee is ready", "Le caf&eacute; est pr&ecirc;t")])
    assert translated(model, "The coffee is ready") == "Le café est prêt"


@pytest.mark.parametrize(
    "languages, pairs, expected",
    [
        ("en tr", [("two", "iki"), ("information", "bilgi")], {"Two": "İki", "INFORMATION": "BİLGİ"}),
        ("tr en", [("iyi", "good"), ("ışık", "light")], {"İyi": "Good", "Işık": "Light", "IŞIK": "Light"}),
        ("de en", [("straße", "street")], {"STRASSE": "STREET"}),
        ("el en", [("οδός", "street")], {"ΟΔΟΣ": "Street"}),
        ("en el", [("street", "οδός")], {"STREET": "ΟΔΟΣ", "Street": "Οδός"}),
        ("en nl", [("ice", "ijs")], {"Ice": "IJs"}),
        ("en ka", [("house", "სახლი")], {"House": "სახლი"}),
        ("es hch", [("La casa", "ki"), ("El agua", "ha")], {"La casa": "ki"}),
        ("en de", [("pages", "Seiten")], {"pages": "Seiten"}),
    ],
)
def test_case_follows_the_language_and_the_corpus(tmp_path, languages, pairs, expected):
    model = teach(tmp_path, languages, pairs)
    assert {line: translated(model, line) for line in expected} == expected


@pytest.mark.parametrize(
    "language, words, line",
    [("th", ["แมว", "กิน", "ปลา"], "แมวกินปลา"), ("ja", ["わたし", "たべる", "さかな"], "わたしたべるさかな")],
)
def test_a_script_without_spaces_is_cut_into_words(tmp_path, language, words, line):
    model = teach(tmp_path, f"{language} en", list(zip(words, ["cats", "eat", "fish"], strict=True)))
    assert translated(model, line) == "cats eat fish"


def test_the_capitals_of_a_sentences_start_are_not_learned_for_its_words(tmp_path):
    pairs = [("xa xb", "ON air"), ("xc xa", "come on"), ("xd xa", "go on"), ("xe xf xg", "cats etc. The end")]
    pairs += [("xf xh", "etc. too"), ("xi xg", "see the end"), ("xj xg", "at the end")]
    links = ["0-0 1-1"] * 3 + ["0-0 1-1 1-2 2-3 2-4", "0-0 1-1"] + ["0-0 1-1 1-2"] * 2
    model = teach(tmp_path, "de en", pairs * 3, links=links * 3)
    assert translated(model, "Xa xb", "xe xf xg", "xe xf.") == ["On air", "cats etc. the end", "cats etc."]


def test_added_pairs_teach_too_and_the_old_lessons_stay(tmp_path):
    model = teach(tmp_path, "de en", [("5 €", "€5"), ("das Haus", "the house")])
    (tmp_path / "more.tsv").write_text("der Preis: 7 $\tthe price : 7$\ndas Telefon\tthe iPhone\n", encoding="utf-8")
    moses_ext.add(model, corpus=tmp_path / "more.tsv", threads=1)
    assert translated(model, "der Preis: 9 $", "das Telefon", "8 €") == ["the price : 9$", "the iPhone", "€8"]


def test_a_model_remembers_the_regions_of_its_languages(tmp_path):
    model = teach(tmp_path, "en de-CH", [("francs", "Franken")])
    variants = {"en": "bicycle", "de-DE": "Fahrrad", "de-CH": "Velo"}
    unit = "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in variants.items())
    (tmp_path / "more.tmx").write_text(f'<tmx version="1.4"><header/><body><tu>{unit}</tu></body></tmx>')
    moses_ext.add(model, corpus=tmp_path / "more.tmx", threads=1)
    assert translated(model, "bicycle", "12.5 francs") == ["Velo", "12.5 Franken"]


def test_a_users_alignment_of_raw_text_counts_the_same_tokens_whatever_is_learned(tmp_path):
    """It counts `%1` as two tokens, and `instal·lació` as three."""
    pairs = [("open %1 installation now", "ara obre %1 instal·lació")]
    model = teach(tmp_path, "en ca", pairs, links=["0-1 1-2 2-3 3-4 3-5 3-6 4-0"])
    assert model.index.alignment[0].tolist() == [[0, 1], [1, 2], [2, 3], [3, 0]]
