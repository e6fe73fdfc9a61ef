"""Markup in a model's input. Unless MOSES_BIN names a real Moses, `moses-ext decode` plays its part."""

import numpy as np
import pytest
from moses_recordings import SYSTEMS, WIDE
from toy import toy_rows, write_rows

import moses_ext
from moses_ext import DecoderOptions, InputError
from moses_ext.text.constraints import Constrained, Constraints, Given
from moses_ext.translation.engine import Engine, decode_block
from tuning import Search, TuningSettings

EXCLUSIVE = DecoderOptions(flags=("-xi", "exclusive"), threads=1)


@pytest.fixture(scope="module")
def raw(odd):
    """Trained on cased sentences with full stops."""
    rows = [(f"{source.capitalize()}.", f"{target.capitalize()}.", links) for source, target, links in toy_rows(80, 1)]
    files = write_rows(odd() / "corpus", rows)
    settings = moses_ext.TrainingSettings(context=(), aligner="fast_align")
    files = {"src": files["src"], "tgt": files["tgt"]}
    return moses_ext.train(odd(), src_lang="en", tgt_lang="es", **files, settings=settings, threads=1)


@pytest.mark.parametrize("system", SYSTEMS)
def test_both_decoders_give_constraints_the_same_scores(toy_systems, moses, system):
    given = (Given(2, 3, ("yate", "nuevo"), 0.5), Given(2, 3, ("bote",), 0.25))
    sentence = Constrained(tuple("the wet boat crosses the lake".split()), Constraints(given, (3,), ((0, 3),)))

    def decode(entries, **options):
        engine = Engine(toy_systems[system], DecoderOptions(flags=WIDE, threads=1, **options))
        return decode_block(engine, [sentence], Search(engine.system.ini.column_weights()), entries)[0]

    theirs, ours = decode(30, decoder="moses", moses=moses), decode(90)
    assert any("yate nuevo" in text for text in theirs.hypotheses)
    assert "hierarchical" in system or not any("barco" in text for text in theirs.hypotheses[:5])
    for text, features in zip(theirs.hypotheses, theirs.features, strict=True):
        if "yate" in text:
            np.testing.assert_allclose(ours.features[ours.hypotheses.index(text)], features, atol=1e-3)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('The boat crosses the <n translation="mar">lake</n>.', "El barco cruza el mar."),
        ('The <n translation="iBarco X">boat</n> crosses the lake.', "El iBarco X cruza el lago."),
        ('<n translation="su nave">The boat</n> crosses <wall/> the lake.', "Su nave cruza el lago."),
        ('The <n translation="EL">boat</n>.', "El EL."),
        ('The <n translation="R&amp;D">boat</n> crosses the<wall/>lake.', "El R&D cruza el lago."),
        ('The <n translation="nave 42">boat 42</n> crosses the lake.', "El nave 42 cruza el lago."),
        ("The <b>boat</b> crosses the lake.", "El barco cruza el lago."),
    ],
)
def test_raw_text_keeps_its_spacing_and_the_given_capitals(raw, line, expected):
    assert moses_ext.translate(raw, [line], EXCLUSIVE) == [expected]


def test_without_the_flag_markup_is_text(toy_systems):
    (text,) = moses_ext.translate(toy_systems["phrase"], ['<n translation="yate"> boat </n>'])
    assert "barco" in text and "</n>" in text


def test_faulty_markup_names_its_line(toy_systems):
    with pytest.raises(InputError, match=r"line 2: .*never closed"):
        moses_ext.translate(toy_systems["phrase"], ["the boat", "the <zone> boat"], EXCLUSIVE)


def test_tune_explain_and_tables_obey_markup(toy_systems, odd, run_moses):
    folder, line = odd(), 'the <n translation="yate">boat</n> crosses the lake'
    dev = write_rows(folder / "dev", [(line, "el yate cruza el lago", "")] * 6)
    model = toy_systems["phrase"].copy_to(odd())
    settings = TuningSettings(scorer="mert", iterations=1, nbest=5)
    assert moses_ext.tune(model, dev["src"], dev["tgt"], settings, EXCLUSIVE).dev_bleu == pytest.approx(100)

    explained = moses_ext.explain(model, line)  # the flag stays with the model
    assert explained.translation == "el yate cruza el lago"
    assert "yate" in explained.without_context
    ini = moses_ext.write_tables(model, dev["src"], folder / "tables", threads=1)
    assert run_moses(ini, (ini.parent / "input").read_text())[0] == "el yate cruza el lago"
