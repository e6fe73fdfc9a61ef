"""A file of the wrong kind, or one too many, is never taken in silence."""

import lzma

import polib
import pytest
from program import output, refusal, run
from typer.main import get_command

from moses_ext.cli import app

PO = '# A comment\n\nmsgid "door"\nmsgstr "दरवाज़ा"\n'
BILINGUAL = {
    "po": ("file", PO, r"gettext catalogue (PO)"),
    "po.xz": ("file", lzma.compress(PO.encode()), "gettext catalogue (PO)"),
    "mo": ("file", polib.pofile(PO).to_binary(), "gettext catalogue (MO)"),
    "tmx": ("file", '<?xml version="1.0"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx version="1.4"/>', "TMX"),
    "utf-16 tmx": ("file", "<tmx/>".encode("utf-16"), "TMX"),
    "xliff": ("file", '<xliff\n version="2.0"/>', "XLIFF"),
    "tsv": ("file.tsv", "door\tदरवाज़ा\n", "TSV"),
    "csv": ("file.csv", "door,दरवाज़ा\n", "CSV"),
}
LANGUAGES = "--src-lang", "en", "--tgt-lang", "hi"


@pytest.mark.parametrize(("name", "content", "kind"), BILINGUAL.values(), ids=BILINGUAL)
def test_a_bilingual_file_is_not_translated(save, model, name, content, kind):
    assert kind in refusal("translate", model, "--input", save(name, content))


def test_nor_is_it_plain_text_anywhere_else(save, model):
    po, text = save("file", PO), save("text", "a\nb\nc\nd\n")
    train = "train", *LANGUAGES, "--out", "new"
    for command in [
        ("translate", model),
        ("tune", model, "--src", po, "--ref", text),
        ("tune", model, "--src", text, "--ref", po),
        (*train, "--src", text, "--tgt", po),
        (*train, "--src", text, "--tgt", text, "--mono", po, "--dev", text),
    ]:
        assert "gettext catalogue (PO), which only --corpus reads" in refusal(*command, stdin=PO)


def test_text_that_only_resembles_such_a_file_is_translated(save, model):
    assert output("translate", model, "--input", save("test.po", '# door\nThe msgid "door"\n')).count("\n") == 2


def test_every_command_notices_a_repeated_option():
    for name, command in get_command(app).commands.items():
        single = [option for option in command.params if option.param_type_name == "option" and not option.multiple]
        for option in single[:1]:
            once = option.opts[:1] if option.is_flag else [option.opts[0], "1"]
            assert "is given 2 times" in run(name, *once, *once, "--help").err, name


def test_a_second_value_wins_with_a_warning(save, model):
    text = save("text", "door\n")
    assert "--input is given 2 times" in run("translate", model, "--input", "absent", "--input", text).err
    done = run("translate", model, "--input", text, "--decoder", "moses", "--decoder", "embedded")
    assert (done.status, "only the last is used" in done.err) == (0, True)


def test_a_repeated_moses_flag_is_pointed_out(model):
    assert "-stack is given 2 times" in run("translate", model, "--moses-flags", "-s 5 -stack 9").err
    assert "-config is given 2 times" in run("decode", "-f", "a.ini", "-f", "b.ini").err
