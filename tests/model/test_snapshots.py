"""An opened model outlives any writer, and what writers replace is removed once nobody reads it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest
from toy import write_rows

import moses_ext
from moses_ext import DecoderOptions, Model, Translator
from moses_ext.model import leases
from moses_ext.model.manifest import Manifest
from tuning import TuningSettings

OTTERS = [("the otter", "el nutria", "0-0 1-1")]
ONE_THREAD = DecoderOptions(threads=1)


@pytest.fixture
def folder(tuned, tmp_path):
    return tuned.copy_to(tmp_path / "model").folder


@pytest.fixture
def writers(folder, data, tmp_path):
    otters, few = write_rows(tmp_path / "otters", OTTERS), write_rows(tmp_path / "few", data.rows[:20])
    settings = moses_ext.TrainingSettings(tokenized=True, context="tfidf")
    quick = TuningSettings(scorer="mert", iterations=1, nbest=2)
    return {
        "add": lambda: moses_ext.add(folder, **otters, threads=1),
        "tune": lambda: moses_ext.tune(folder, otters["src"], otters["tgt"], quick, ONE_THREAD),
        "train": lambda: moses_ext.train(folder, src_lang="en", tgt_lang="es", **few, settings=settings, threads=1),
    }


def leftovers(folder):
    return {path.name for path in (folder / "parts").iterdir()} - set(Manifest.read(folder).parts.values())


@pytest.mark.parametrize("writer", ["add", "tune", "train"])
def test_parts_are_first_used_after_they_were_replaced_and_go_with_their_last_reader(folder, writers, writer, tuned):
    first, second = Model(folder), Model(folder)
    writers[writer]()
    assert (len(first.index), len(first.spaces[0])) == (300, 300)
    assert first.scorer.names == tuned.scorer.names
    del first
    assert leftovers(folder)
    assert second.language_model.order == 5
    del second
    assert not leftovers(folder)


def test_a_writer_between_reading_the_manifest_and_holding_its_parts(folder, writers, monkeypatch):
    hold = leases._hold

    def late_hold(part):
        monkeypatch.setattr(leases, "_hold", hold)
        writers["add"]()
        return hold(part)

    monkeypatch.setattr(leases, "_hold", late_hold)
    assert moses_ext.translate(folder, ["the otter"]) == ["el nutria"]
    assert not leftovers(folder)


def test_a_translator_keeps_its_model_with_moses_as_the_decoder(folder, writers, moses):
    options = DecoderOptions("moses", moses=moses, threads=1)
    old = Translator(folder, options)
    assert list(old.translate(["the otter"])) == ["el otter"]
    writers["add"]()
    assert moses_ext.translate(folder, ["the otter"], replace(options, memory=False)) == ["el nutria"]
    assert list(old.translate(["the otter"])) == ["el otter"]
    del old
    assert len(list(folder.glob("work/moses/lm-*"))) == 1


def test_similar_goes_on_with_its_model_after_waiting_for_input(folder, writers, tuned):
    def lines():
        writers["train"]()
        yield "the duck crosses the river"

    assert list(moses_ext.similar(folder, lines())) == list(moses_ext.similar(tuned, "the duck crosses the river"))


def test_a_model_opened_by_a_relative_path_survives_a_change_of_the_working_folder(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    model = Model(folder.name)
    monkeypatch.chdir("/")
    assert len(model.index) == 300


def test_the_parts_of_a_killed_reader_are_removed_by_the_next_writer(folder, writers):
    script = "import sys, moses_ext; model = moses_ext.Model(sys.argv[1]); print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", "-c", script, folder], **pipes) as reader:
        reader.stdout.readline()
        writers["add"]()
        assert leftovers(folder)
        reader.kill()
    writers["tune"]()
    assert not leftovers(folder)


def test_readers_never_fail_beside_a_stream_of_writers(folder, writers):
    done = Event()

    def read():
        translations = set()
        while not done.is_set():
            translations.update(moses_ext.translate(folder, ["the"], ONE_THREAD))
        return translations

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            for writer in ("train", "add", "tune", "add", "train"):
                writers[writer]()
        finally:
            done.set()
    assert [reader.result() for reader in readers] == [{"el"}] * 2
    assert not leftovers(folder)
