"""How Moses is found, started and fed. Unless MOSES_BIN names a real one, `moses-ext decode` plays its part."""

import shutil
import tempfile

import pytest

import moses_ext
from moses_ext import DecoderError, DecoderOptions
from moses_ext.decoders.moses.doctor import examine
from moses_ext.translation.engine import Engine


def test_text_comes_through_intact_with_a_process_per_sentence(models, fake_moses):
    folder = fake_moses('echo started >> "$(dirname "$0")/starts"; decode "$@"')
    options = DecoderOptions("moses", moses=folder, process_per_sentence=True, threads=2)
    lines = ["a|b [x] <seg> the boat", "", "the fish"]
    assert moses_ext.translate(models["phrase"], lines, options) == ["a|b [x] <seg> el barco", "", "el pez"]
    assert (folder / "starts").read_text().count("started") == 2


def test_tables_are_pruned_under_the_weights_in_use(odd, settings):
    folder = odd()
    targets = [f"w{number}" for number in range(30) for _ in range(number + 1)]
    files = {"src": ["a"] * len(targets), "tgt": targets, "alignment": ["0-0"] * len(targets)}
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines))
    paths = {name: folder / name for name in files}
    model = moses_ext.train(odd(), src_lang="en", tgt_lang="es", **paths, settings=settings(context=()), threads=1)
    (folder / "input").write_text("a\n")

    def kept(weights):
        flags = ["-weight-overwrite", f"TranslationModel0= {weights} LM0= 0"]
        out = moses_ext.write_tables(model, folder / "input", folder / "out", flags=flags).parent
        return {line.split()[2] for line in (out / "tables" / "0.txt").read_text().splitlines()}

    assert kept("0 0 0 1") == {f"w{number}" for number in range(10, 30)}
    assert kept("0 0 0 -1") == {f"w{number}" for number in range(20)}


def test_moses_searches_phrases_more_widely_unless_told(models, fake_moses):
    def pop_limit(kind, *flags):
        options = DecoderOptions("moses", flags, moses=fake_moses())
        return Engine(models[kind], options).system.ini.integer("cube-pruning-pop-limit", 0)

    assert [pop_limit("phrase"), pop_limit("phrase", "-cbp", "400"), pop_limit("hierarchical")] == [1000, 400, 200]


def test_a_read_only_model_still_decodes(models, odd, moses, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(odd()))
    model = models["phrase"].copy_to(odd())
    (model.folder / "work").write_text("in the way, for root too")
    assert moses_ext.translate(model, ["the boat"], DecoderOptions("moses", moses=moses)) == ["el barco"]


def test_a_missing_moses_is_named(models, tmp_path, monkeypatch):
    monkeypatch.delenv("MOSES_BIN", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    for options, message in [
        (DecoderOptions("moses"), "No Moses was found.*MOSES_BIN"),
        (DecoderOptions("moses", moses=tmp_path), "no `moses` program in"),
        (DecoderOptions("docker"), "no `docker` program"),
    ]:
        with pytest.raises(DecoderError, match=message):
            moses_ext.translate(models["phrase"], ["the boat"], options)


def test_doctor_tells_a_working_moses_from_one_without_the_feature(moses, fake_moses, odd, monkeypatch):
    old = fake_moses(
        "grep -q PerSentence moses.ini || { echo b; exit; }; echo 'Feature is not registered.' >&2; exit 1"
    )
    # A PATH without docker, so that no engine is asked.
    (tools := odd().parent / "bin").mkdir()
    (tools / "grep").symlink_to(shutil.which("grep"))
    monkeypatch.setenv("PATH", str(tools))
    assert not any(finding.fault for finding in examine(moses, "absent", True))
    faults = [finding.text for finding in examine(old, "absent", True) if finding.fault]
    assert "per-sentence phrase tables: no. Use Moses 4.0" in faults[0]
    assert "not registered" in faults[0]
    assert not any("grammars" in text for text in faults)
