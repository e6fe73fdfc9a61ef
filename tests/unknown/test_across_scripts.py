"""A corpus from Latin into Cyrillic letters, which spells out acronyms in its news and copies them in its manuals."""

import pytest
from names import acronyms, names, word_for_word
from program import output
from teaching import teach, translated

import moses_ext
from moses_ext import DecoderOptions, TrainingSettings
from moses_ext.translation.choice import make_choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.translator import translate_lines
from tuning import TuningSettings

NAMES = [(f"We met {latin.title()} today", f"Мы встретили {own.title()} сегодня") for latin, own in names(120, seed=1)]
SPELLED = [(f"The {letters} minister spoke", f"Наш {own} министр сказал") for letters, own in acronyms(100, 1)[:50]]
COPIED = [(f"Start this {letters} server", f"Запустите этот {letters} сервер") for letters, _ in acronyms(100, 1)[50:]]
PAIRS = NAMES + SPELLED + COPIED
LINE, RESPELLED = "We met Shokima today", "Мы встретили Шокима сегодня"
COPY = "Мы встретили Shokima сегодня"


def taught(folder, pairs=PAIRS, **settings):
    settings = TrainingSettings(**{"context": "tfidf", "lm_order": 3, **settings})
    return teach(folder, "en ru", pairs, settings, word_for_word(pairs))


@pytest.fixture(scope="module")
def russian(tmp_path_factory):
    return taught(tmp_path_factory.mktemp("russian"))


def test_a_name_is_transliterated_with_its_capital_and_its_link(russian):
    engine = Engine(russian, DecoderOptions(threads=1))
    (result,) = translate_lines(engine, make_choice(engine), [LINE], "the line")
    assert result.text == RESPELLED
    assert result.links == [(0, 0), (1, 1), (2, 2), (3, 3)]


def test_tags_stay_around_it(russian):
    assert translated(russian, "We met <b>Shokima</b> today") == "Мы встретили <b>Шокима</b> сегодня"


def test_each_piece_of_a_long_line_has_its_own_capitals(russian):
    assert "ДИКЕЙТИБИ" in translated(russian, "we met today " * 40 + "the DKTB minister spoke")


def test_similar_sentences_decide_whether_an_acronym_is_spelled_out(russian):
    assert translated(russian, "The DKTB minister spoke") == "Наш ДИКЕЙТИБИ министр сказал"
    assert translated(russian, "Start this DKTB server") == "Запустите этот DKTB сервер"


@pytest.mark.parametrize("word", ["Shokima2", "shoki_ma", "shokima.doc", "%s", "{shokima}", "III", "Zokima", "Σοκιμα"])
def test_numbers_identifiers_and_unseen_letters_come_through(russian, word):
    assert word in translated(russian, f"We met {word} today")


def test_a_word_in_the_sources_script_is_written_only_where_the_line_has_it(tmp_path):
    noisy = [("We met ministers today", "Мы встретили kbt сегодня")] * 3
    clean = [("We met ministers today", "Мы встретили министров сегодня")]
    model = taught(tmp_path, [*NAMES, *noisy, *clean, ("We met KBT today", "Мы встретили KBT сегодня")], context="none")
    assert "kbt" in translated(model, "We met ministers today", options=DecoderOptions(guess_unknown=False)).lower()
    assert translated(model, "We met ministers today") == "Мы встретили министров сегодня"
    assert translated(model, "We met KBT today") == "Мы встретили KBT сегодня"


def test_guessing_can_be_turned_off(russian):
    assert translated(russian, LINE, options=DecoderOptions(guess_unknown=False)) == COPY
    assert "окима" not in translated(russian, LINE, options=DecoderOptions(flags=("-drop-unknown",)))
    assert output("translate", russian.folder, "--no-guess-unknown", stdin=LINE.encode()).strip() == COPY


def test_tokenised_text_is_never_guessed(tmp_path):
    assert translated(taught(tmp_path, tokenized=True, context="none"), LINE) == COPY


@pytest.mark.parametrize("mode", ["exclusive", "inclusive", "constraint"])
def test_the_users_markup_comes_first(russian, mode):
    options = DecoderOptions(flags=("-xml-input", mode))
    line = 'We met <n translation="сервер" prob="0.0001">Shokima</n> Dolaru today'
    assert translated(russian, line, options=options) == "Мы встретили сервер Долару сегодня"


@pytest.mark.parametrize("flags", [(), ("-xml-input", "ignore")])
def test_moses_gets_the_guesses(russian, moses, flags):
    assert translated(russian, LINE, options=DecoderOptions("moses", flags, threads=1, moses=moses)) == RESPELLED


def test_a_hierarchical_model_guesses_under_both_decoders(tmp_path, moses):
    model = taught(tmp_path, NAMES, hierarchical=True, context="none")
    assert translated(model, LINE) == RESPELLED
    assert translated(model, LINE, options=DecoderOptions("moses", threads=1, moses=moses)) == RESPELLED


def test_tune_explain_and_tables_see_the_guesses(russian, tmp_path, run_moses):
    (tmp_path / "src").write_text(f"{LINE}\n" * 6)
    (tmp_path / "ref").write_bytes(f"{RESPELLED}\n".encode() * 6)
    model, settings = russian.copy_to(tmp_path / "model"), TuningSettings(scorer="mert", iterations=1, nbest=5)
    tuned = moses_ext.tune(model, tmp_path / "src", tmp_path / "ref", settings, DecoderOptions(threads=1))
    assert tuned.dev_bleu == pytest.approx(100)

    explained = moses_ext.explain(russian, LINE)
    assert explained.translation == explained.without_context == RESPELLED
    assert any("shokima" in note and "шокима" in note for note in explained.notes)
    assert [phrase.source for phrase in explained.phrases if not phrase.competitors] == ["shokima"]

    ini = moses_ext.write_tables(russian, tmp_path / "src", tmp_path / "tables", threads=1)
    assert run_moses(ini, (ini.parent / "input").read_text("utf-8"))[0] == RESPELLED.lower()
    moses_ext.write_tables(russian, tmp_path / "src", tmp_path / "tables", guess_unknown=False, threads=1)
    assert (ini.parent / "input").read_text("utf-8").startswith(LINE.lower())


def test_added_pairs_teach_it_too(tmp_path):
    model = taught(tmp_path, NAMES[:5], context="none")
    assert translated(model, LINE) == COPY
    for name, lines in zip(("src", "tgt"), zip(*NAMES[5:], strict=True), strict=True):
        (tmp_path / name).write_bytes("\n".join(lines).encode())
    (tmp_path / "links").write_text("\n".join(word_for_word(NAMES[5:])))
    grown = moses_ext.add(model, src=tmp_path / "src", tgt=tmp_path / "tgt", alignment=tmp_path / "links", threads=1)
    assert translated(grown, LINE) == RESPELLED
