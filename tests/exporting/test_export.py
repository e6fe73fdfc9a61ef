import shutil

import pytest
from toy import write_rows

import moses_ext
from moses_ext import DecoderOptions, InputError
from moses_ext.tables.filtering import FilteredTables
from moses_ext.tables.reading import read_table
from moses_ext.text.escaping import unguard
from tuning import Scorer, TuningSettings, corpus_bleu, read_nbest


@pytest.mark.parametrize("kind", ["phrase", "hierarchical"])
def test_stock_moses_runs_the_tables_as_the_model_translates(kind, models, odd_data, run_moses, tmp_path):
    ini = moses_ext.write_tables(models[kind], odd_data.test, tmp_path / "out", threads=2)
    assert len(list((ini.parent / "tables").iterdir())) == len(odd_data.sources)
    elsewhere = shutil.copy(ini, tmp_path / "moses.ini")
    found = run_moses(elsewhere, (ini.parent / "input").read_text())
    assert list(map(unguard, found)) == moses_ext.translate(models[kind], odd_data.sources)


@pytest.mark.parametrize("kind", ["phrase", "hierarchical"])
def test_an_export_has_the_scores_of_the_index(kind, models, systems):
    tokens, hierarchical = "the wet boat crosses the bank".split(), kind == "hierarchical"
    path = systems[kind].with_name("rule-table.gz" if hierarchical else "phrase-table.gz")

    def scores(pairs):
        return {(*map(tuple, row[:2]),): row[2][:4] for row in map(pairs.pair, range(len(pairs)))}

    expected = scores(models[kind].index.lookup(tokens))
    found = scores(read_table(path, 7 if hierarchical else 4, hierarchical).lookup(tokens, 20))
    assert found.keys() == expected.keys()
    assert all(found[pair] == pytest.approx(expected[pair], abs=1e-4) for pair in expected)


@pytest.mark.parametrize("hierarchical", [False, True])
def test_an_export_keeps_the_trust_in_each_corpus(train, data, run_moses, odd, hierarchical):
    other = write_rows(odd() / "other", [(row[0], row[1].upper(), row[2]) for row in data.rows[:100]])
    files = {option: [path, other[option]] for option, path in data.train.items()}
    model = train(files, context=["none"], hierarchical=hierarchical)
    ini, tokens = moses_ext.export(model, odd()), "the wet boat".split()
    table = ini.with_name("rule-table.gz" if hierarchical else "phrase-table.gz")
    exported = read_table(table, len(model.columns.meanings()), hierarchical).lookup(tokens, 20)
    own = model.table_maker.tables([tokens])[0].pairs
    for source, target, scores, *_ in map(own.pair, range(len(own))):
        assert exported.pair(exported.find(source, target))[2] == pytest.approx(scores, abs=1e-4)
    assert run_moses(ini, "the wet boat\n") == ["el barco mojado"]


def test_an_attached_model_exports_without_its_context(systems, attach, odd, run_moses):
    ini = moses_ext.export(attach(systems["phrase"]), odd())
    assert "Context0" not in ini.read_text()
    assert run_moses(ini, "the wet boat\n") == ["el barco mojado"]


def test_only_our_own_output_is_replaced(models, odd_data, tmp_path):
    model, out = models["phrase"], tmp_path / "out"
    (tmp_path / "moses.ini").write_text("mine")
    (tmp_path / "one").write_text("the boat\n")
    for taken in (tmp_path, tmp_path / "one", model.folder):
        with pytest.raises(InputError, match="Name a new or empty folder"):
            moses_ext.export(model, taken)
    moses_ext.write_tables(model, odd_data.test, out)
    (out / "notes").write_text("mine")
    moses_ext.write_tables(model, tmp_path / "one", out)
    assert [path.name for path in (out / "tables").iterdir()] == ["0.txt"]
    assert (out / "notes").read_text() == (tmp_path / "moses.ini").read_text() == "mine"
    with pytest.raises(InputError, match="replaced by its tokens"):
        moses_ext.write_tables(model, out / "input", out)


def test_filtering_keeps_just_the_lines_that_the_input_can_use(tmp_path):
    kept = [
        "a b ||| x ||| 1 ||| 0-0 ||| ||| sparse 1",
        "a  [X][X] c [X] ||| y",
        "[X][S] </s> [X] ||| z",
        "<s> [X] ||| z",
    ]
    lost = ["b a ||| x", "a c ||| x", "a [X][X] d [X] ||| y", "c a ||| over two sentences"]
    (tmp_path / "table").write_text("\r\n".join([*lost, "", *kept]), encoding="utf-8-sig")
    filtered = FilteredTables([["a", "b", "c"], ["a"]])
    assert filtered.copy_of(tmp_path / "table").read_bytes().decode() == "".join(f"{line}\n" for line in kept)


def test_tune_on_a_plain_ini_leaves_weights_for_stock_moses_and_a_scorer(systems, odd_data, moses, run_moses, odd):
    untuned, out = systems["phrase"].with_name("poor.ini"), odd() / "tuned"
    untuned.write_text(systems["phrase"].read_text().replace("LM0= 0.5", "LM0= -0.5"))
    settings, options = TuningSettings(scorer="mert", iterations=2, nbest=20), DecoderOptions("moses", moses=moses)
    result = moses_ext.tune_ini(untuned, odd_data.dev["src"], odd_data.dev["tgt"], settings, options, out=out)
    lists = run_moses(out / "moses.ini", odd_data.dev["src"].read_text(), "-n-best-list", "-", "20", "distinct")
    (out / "nbest").write_text("\n".join(lists))
    nbest, references = (
        list(read_nbest(out / "nbest")),
        [[line] for line in odd_data.dev["tgt"].read_text().splitlines()],
    )
    alone = corpus_bleu([own.hypotheses[0] for own in nbest], references)
    assert alone == pytest.approx(max(iteration.dev_bleu for iteration in result.iterations))
    assert alone > result.iterations[0].dev_bleu + 5
    scorer = Scorer.load(out / "scorer.safetensors")
    assert corpus_bleu([own.hypotheses[scorer.choose(own)] for own in nbest], references) == pytest.approx(
        result.dev_bleu
    )
    with pytest.raises(InputError, match="would be replaced"):
        moses_ext.tune_ini(out / "moses.ini", odd_data.dev["src"], odd_data.dev["tgt"], out=out)


def test_the_tune_command_takes_a_moses_ini(systems, odd_data, start, tmp_path):
    words = (
        "--src",
        odd_data.dev["src"],
        "--ref",
        odd_data.dev["tgt"],
        "--scorer",
        "mert",
        "--iterations",
        1,
        "--nbest",
        5,
    )
    command = start("tune", systems["phrase"], *words, "--out", tmp_path, "--distortion-limit", 3)
    assert command.communicate()[0].startswith("Development BLEU")
    assert "[distortion-limit]\n3\n" in (tmp_path / "moses.ini").read_text()


def test_tune_on_a_plain_ini_spares_a_trained_model(systems, models, odd_data):
    with pytest.raises(InputError, match="holds a trained model"):
        moses_ext.tune_ini(systems["phrase"], odd_data.dev["src"], odd_data.dev["tgt"], out=models["phrase"].folder)
