"""Runs the examples of the README and of the API page as they are printed, on the toy language pair."""

import os
import re
import shlex
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from program import output
from toy import run_decode, toy_rows, write_rows

import moses_ext
from tuning import corpus_bleu

ROOT = Path(__file__).resolve().parents[2]


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def run_example(start):
    """The README's block whose first command starts so."""
    (block,) = [block for block in code_blocks("README.md", "sh") if block.startswith(f"moses-ext {start} ")]
    for line in block.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line, comments=True)
        assert program == "moses-ext"
        files = {}
        while words[-2] in ("<", ">"):
            *words, sign, name = words
            files[sign] = Path(name)
        printed = output(*words, stdin=files["<"].read_bytes() if "<" in files else b"")
        if ">" in files:
            files[">"].write_text(printed, encoding="utf-8")


def lines(name):
    return Path(name).read_text(encoding="utf-8").splitlines()


def bleu(translations, references):
    return corpus_bleu(translations, [[line] for line in references])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the examples name. corpus.* and *.tok.* are tokenised; the others are raw."""
    folder, rows = tmp_path_factory.mktemp("examples"), toy_rows(150, seed=1)
    unseen = [row for row in toy_rows(80, seed=2) if row not in rows]
    for name, part in (("train", rows), ("dev", unseen[:20]), ("test", unseen[20:40])):
        write_rows(folder / name, [(f"{en.capitalize()}.", f"{es.capitalize()}.") for en, es, _ in part])
        tokenised = [(f"{en} .", f"{es} .", f"{links} {len(en.split())}-{len(es.split())}") for en, es, links in part]
        write_rows(folder / ("corpus" if name == "train" else f"{name}.tok.x"), tokenised)
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.fixture(scope="module")
def own_corpus(folder):
    with chdir(folder):
        run_example("train --src")


@pytest.fixture(scope="module")
def moses_system(folder):
    files = {"src": folder / "corpus.en", "tgt": folder / "corpus.es", "alignment": folder / "corpus.align"}
    settings = moses_ext.TrainingSettings(context="none", tokenized=True)
    plain = moses_ext.train(folder / "plain", src_lang="en", tgt_lang="es", **files, settings=settings)
    moses_ext.export(plain, folder / "system")


def test_every_block_of_the_readme_is_run_here():
    starts = [block.split()[:2] for block in code_blocks("README.md", "sh")]
    assert starts == [
        ["make", "demo"],
        *(["moses-ext", name] for name in ("train", "submit", "attach", "fit", "train")),
    ]


def test_your_own_corpus(own_corpus):
    assert bleu(lines("test.out"), lines("test.es")) > 80
    assert "El barco cruza el río." in Path("why.html").read_text(encoding="utf-8")


def test_a_wmt_test_set(own_corpus):
    Path("newstest-src.en.sgm").write_text(
        '<srcset setid="toy" srclang="any">\n<doc sysid="ref" docid="1" genre="news" origlang="en">\n'
        '<seg id="1">The boat crosses the river.</seg>\n</doc>\n</srcset>\n'
    )
    run_example("submit")
    assert '<seg id="1">El barco cruza el río.</seg>' in lines("submission.sgm")


def test_a_trained_moses_system(moses_system, monkeypatch):
    if not os.environ.get("MOSES_BIN"):
        Path("bin").mkdir()
        Path("bin/moses").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m moses_ext decode "$@"\n')
        Path("bin/moses").chmod(0o755)
        monkeypatch.setenv("MOSES_BIN", str(Path("bin").absolute()))
    run_example("attach")
    assert bleu(lines("attached.out"), lines("test.es")) > 80


def test_nbest_files_alone(moses_system):
    for name in ("dev", "test"):
        flags = ["-f", "moses.ini", "-n-best-list", Path(f"{name}.nbest").absolute(), 20, "distinct"]
        source = Path(f"{name}.tok.en").read_text(encoding="utf-8")
        with chdir("system"):
            run_decode(flags, source)
    run_example("fit")
    assert bleu(lines("reranked.out"), lines("test.tok.es")) > 80


def test_a_translation_memory():
    unit = '<tu><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="es"><seg>{}</seg></tuv></tu>'
    units = "".join(map(unit.format, lines("train.en"), lines("train.es")))
    Path("memory.tmx").write_text(f'<tmx version="1.4"><body>{units}</body></tmx>', encoding="utf-8")
    Path("corrections.csv").write_text("Cancel,Cancelar\n")
    Path("terms.csv").write_text("boat,velero\n")
    Path("app.pot").write_text('msgid "Cancel"\nmsgstr ""\n\nmsgid "The boat crosses the river."\nmsgstr ""\n')
    run_example("train --corpus")
    assert {'msgstr "Cancelar"', 'msgstr "El velero cruza el río."'} <= set(lines("es.po"))


def test_the_api_page(folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("train.en", "train.es", "dev.en", "dev.es"):
        Path(name).symlink_to(folder / name)
    exec("\n".join(code_blocks("docs/python.md", "python")), {})
    assert capsys.readouterr().out.splitlines()[1:] == ["El barco cruza el río.", "El pato sigue el barco."]
    assert "RepeatedWords" in moses_ext.Model("model").scorer.names
