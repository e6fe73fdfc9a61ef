import gzip
import shutil
import subprocess

import pytest
from toy import write_rows

import moses_ext
from moses_ext import DecoderOptions, InputError
from moses_ext.text.escaping import guard, unguard
from moses_ext.translation.source_names import NEURAL_SEARCH_NAMES
from tuning import TuningSettings

KINDS = ["phrase", "hierarchical"]
TEXT_TABLE = "PhraseDictionaryMemory name=TranslationModel0"


@pytest.fixture
def changed(systems, odd):
    """A copy of a system, with replacements in its moses.ini."""

    def changed(*replacements, kind="phrase"):
        ini = shutil.copytree(systems[kind].parent, odd() / "system") / "moses.ini"
        for old, new in replacements:
            assert old in ini.read_text()
            ini.write_text(ini.read_text().replace(old, new))
        return ini

    return changed


@pytest.mark.parametrize("kind", KINDS)
def test_an_untuned_model_translates_as_the_users_system(kind, systems, attach, odd_data, run_moses, odd):
    expected = run_moses(systems[kind], guard(odd_data.test.read_text()))
    model = attach(systems[kind])
    ini = moses_ext.write_tables(model, odd_data.test, odd(), threads=1)
    assert run_moses(ini, (ini.parent / "input").read_text()) == expected
    assert moses_ext.translate(model, odd_data.sources, DecoderOptions(threads=1)) == list(map(unguard, expected))


def test_the_reference_system_keeps_its_output(shared, run_moses, odd, settings):
    folder = shared / "moses-reference"
    files = {"src": folder / "train.en", "tgt": folder / "train.de", "alignment": folder / "train.align"}
    model = moses_ext.attach(
        odd(), moses_ini=folder / "phrase/moses.ini", src_lang="en", tgt_lang="de", **files, settings=settings()
    )
    ini = moses_ext.write_tables(model, folder / "input.en", odd())
    expected = [line.rstrip() for line in (folder / "phrase/1best").read_text().splitlines()]
    assert run_moses(ini, (ini.parent / "input").read_text()) == expected


def test_pairs_that_the_corpus_lacks_stay_usable(changed, attach, moses):
    ini = changed()
    with gzip.open(ini.parent / "phrase-table.gz", "at") as table:
        table.write("ship ||| navío ||| 1 1 1 1 ||| 0-0\n")
    model = attach(ini)
    for options in (DecoderOptions(), DecoderOptions("moses", moses=moses)):
        assert moses_ext.translate(model, ["the ship"], options) == ["el navío"]


def test_binarised_files_and_further_features_stay_as_they_are(changed, attach, odd_data, run_moses, moses_bin):
    if not all((moses_bin / name).exists() for name in ("CreateProbingPT", "build_binary")):
        pytest.skip("MOSES_BIN has no CreateProbingPT or build_binary")
    ini = changed(
        (TEXT_TABLE, "ProbingPT name=TranslationModel0"),
        ("phrase-table.gz", "probing"),
        ("lm.arpa", "lm.binary"),
        ("[feature]\n", "[feature]\nPhraseLengthFeature name=pl\n"),
        ("[weight]\n", "[weight]\npl_s1= 3\n"),
        ("KENLM name=LM0", "KENLM name=LM0 oov-feature=1"),
        ("LM0= 0.5", "LM0= 0.5 -1"),
    )
    lines = sorted(gzip.decompress((ini.parent / "phrase-table.gz").read_bytes()).splitlines(keepends=True))
    (ini.parent / "sorted").write_bytes(b"".join(line.rstrip() + b" ||| 1 1 1 ||| |||\n" for line in lines))
    for program, *words in (
        ["CreateProbingPT", "--input-pt", "sorted", "--output-dir", "probing"],
        ["build_binary", "lm.arpa", "lm.binary"],
    ):
        subprocess.run([moses_bin.absolute() / program, *words], cwd=ini.parent, check=True, capture_output=True)
    model = attach(ini)
    expected = list(map(unguard, run_moses(ini, guard(odd_data.test.read_text()))))
    assert moses_ext.translate(model, odd_data.sources, DecoderOptions("moses")) == expected
    with pytest.raises(InputError, match=r"does not support .*--decoder moses"):
        moses_ext.translate(model, odd_data.sources)


def test_a_join_keeps_as_many_pairs_as_the_users_table_limit(odd, attach, moses_bin):
    folder = odd()
    rows = [("a", f"w{number}", "0-0") for number in range(60)]
    (folder / "table").write_text("".join(f"a ||| w{n} ||| {1 / (n + 1)} ||| 0-0\n" for n in range(60)))
    (folder / "moses.ini").write_text(
        "[input-factors]\n0\n[mapping]\n0 T 0\n[feature]\nUnknownWordPenalty\nWordPenalty\n"
        f"{TEXT_TABLE} num-features=1 table-limit=0 path=table input-factor=0 output-factor=0\n"
    )
    (folder / "text").write_text("a\n")
    model = attach(folder / "moses.ini", write_rows(folder / "train", rows))
    out = moses_ext.write_tables(model, folder / "text", odd()).parent
    command = [moses_bin.absolute() / "moses", "-f", "moses.ini", "-i", "input", "-b", "0", "-n-best-list", "-", "99"]
    assert subprocess.run(command, cwd=out, capture_output=True, check=True).stdout.count(b"\n") == 60


def test_the_users_truecasing_is_applied_to_input_and_references(odd_data, odd, settings, attach):
    folder = odd()
    rows = [(s.replace("duck", "Donald"), t.replace("pato", "Donaldo"), links) for s, t, links in odd_data.rows]
    files = write_rows(folder / "train", rows)
    own = moses_ext.train(odd(), src_lang="en", tgt_lang="es", **files, settings=settings(context=()), threads=1)
    (folder / "truecase").write_text("the (9/10) The (1)\nDonald (5/5)\nboat (3/3)\ncrosses (2/2)\n")
    model = attach(moses_ext.export(own, odd()), files, folder / "truecase", tokenized=False)
    assert moses_ext.translate(model, ["The DONALD crosses the boat."]) == ["El Donaldo cruza el barco."]
    assert model.codec.reference_tokens("El Donaldo", "") == ["el", "Donaldo"]


def test_attach_with_a_neural_model_tunes_and_translates(systems, attach, odd_data):
    model = attach(systems["phrase"], context=(), neural=["forward"], neural_epochs=1)
    moses_ext.tune(
        model, odd_data.dev["src"], odd_data.dev["tgt"], TuningSettings(scorer="mert", iterations=1, nbest=5)
    )
    assert moses_ext.Model(model).manifest.tuned.features == [*NEURAL_SEARCH_NAMES, "NeuralForward", "NeuralConsensus"]
    assert moses_ext.translate(model, ["the boat"]) == ["el barco"]


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("phrase", "[input-factors]\n0", "[input-factors]\n0\n1", "several factors.*`fit` and `rerank`"),
        ("phrase", "[feature]", "[inputtype]\n2\n[feature]", "Lattice"),
        ("phrase", "output-factor=0 path=phrase", "output-factor=0,1 path=phrase", "factored system.*`tune`"),
        ("phrase", "phrase-table.gz", "absent.gz", "names absent.gz, which is not there"),
        ("phrase", "name=LM0", "name=Context0", "feature named Context0"),
        ("phrase", "0 T 0", "0 T 4", "names no table"),
        ("phrase", "phrase-table.gz", "reordering-table.gz", "reordering-table.gz, line 1: .* the 4 scores"),
        ("hierarchical", TEXT_TABLE, "PhraseDictionaryOnDisk name=TranslationModel0", "OnDisk.*text rule table"),
        ("hierarchical", "[search-algorithm]\n3", "[search-algorithm]\n6", "syntax-based"),
    ],
)
def test_what_cannot_be_supported_is_refused_by_name(changed, attach, kind, old, new, message):
    with pytest.raises(InputError, match=message):
        attach(changed((old, new), kind=kind))


def test_a_moved_table_is_named(changed, attach, moses):
    ini = changed()
    model = attach(ini, context=())
    (ini.parent / "phrase-table.gz").unlink()
    for options in (DecoderOptions(), DecoderOptions("moses", moses=moses)):
        with pytest.raises(InputError, match=r"phrase-table\.gz"):
            moses_ext.translate(model, ["the boat"], options)
