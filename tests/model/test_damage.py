"""Damage that keeps a file's size is refused by name, before it can crash the program or change a translation."""

import os
import re
import shutil
from pathlib import Path

import pytest
from program import output, refusal
from stored import MODELS, SENTENCES, STORED

import moses_ext
from moses_ext import Model, ModelError
from moses_ext.model import checking
from moses_ext.model.editing import editing
from moses_ext.model.manifest import FORMAT_VERSION


def zero_half(content):
    return content[: len(content) // 2].ljust(len(content), b"\0")


def flip_a_bit(content, position=None):
    position = len(content) * 3 // 4 if position is None else position
    return content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]


def swap_halves(content):
    return content[len(content) // 2 :] + content[: len(content) // 2]


def cut_short(content):
    return content[: len(content) // 2]


def files_of(model):
    return [model / "manifest.json", *sorted(path for path in (model / "parts").rglob("*") if path.is_file())]


def damage_quietly(path):
    """As a program would that puts the file's times back."""
    before = path.stat()
    path.write_bytes(flip_a_bit(path.read_bytes()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def copy(tuned, tmp_path):
    return Path(shutil.copytree(tuned, tmp_path / "model"))


@pytest.fixture
def reads(monkeypatch):
    """The files that checks read, with every part counting as large and settled."""
    paths, checksum = [], checking.file_checksum
    monkeypatch.setattr(checking, "_REMEMBERED_FROM_BYTES", 0)
    monkeypatch.setattr(checking, "_SETTLED_AFTER_SECONDS", 0)
    monkeypatch.setattr(checking, "file_checksum", lambda path: paths.append(path) or checksum(path))
    return paths


@pytest.mark.parametrize("name", [*MODELS, "subwords"])
def test_each_file_of_each_kind_of_model_is_refused_by_name(name, tmp_path):
    shutil.unpack_archive(STORED / f"{FORMAT_VERSION}.tar.xz", tmp_path)
    for path in files_of(tmp_path / name):
        content = path.read_bytes()
        for damaged in {damage(content) for damage in (zero_half, flip_a_bit, swap_halves, cut_short)} - {content}:
            path.write_bytes(damaged)
            with pytest.raises(ModelError, match=re.escape(str(path))):
                Model(tmp_path / name)
        path.unlink()
        with pytest.raises(ModelError, match=re.escape(path.name)):
            Model(tmp_path / name)
        path.write_bytes(content)


def test_no_changed_bit_of_the_manifest_changes_what_it_says(copy):
    path, expected = copy / "manifest.json", Model(copy).manifest
    content = path.read_bytes()
    for position in [*range(120), *range(120, len(content), 7)]:
        path.write_bytes(flip_a_bit(content, position))
        try:
            assert Model(copy).manifest == expected
        except ModelError as error:
            assert "manifest.json" in str(error)


def test_a_manifest_that_passes_for_the_format_without_checksums_is_refused(copy):
    path = copy / "manifest.json"
    path.write_text(path.read_text().replace(f'"format_version": {FORMAT_VERSION}', '"format_version": 1'))
    with pytest.raises(ModelError, match=r"manifest\.json is damaged"):
        Model(copy)


def test_a_checked_model_is_read_again_only_where_it_has_changed(copy, reads):
    index = Model(copy).part("index")
    assert set(reads) == set(files_of(copy)[1:])
    reads.clear()
    Model(copy)
    assert not reads
    damage_quietly(index / "target.npy")
    with pytest.raises(ModelError, match=r"target\.npy is damaged"):
        Model(copy)
    assert all(path.is_relative_to(index) for path in reads)


def test_a_check_of_files_that_were_just_written_is_not_remembered(copy, reads, monkeypatch):
    monkeypatch.setattr(checking, "_SETTLED_AFTER_SECONDS", 3600)
    Model(copy)
    reads.clear()
    Model(copy)
    assert reads


def test_the_check_of_a_read_only_model_is_noted_in_the_users_cache(copy, reads, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shutil.rmtree(copy / "work")
    (copy / "work").touch()  # unlike permissions, this stops root too
    Model(copy)
    reads.clear()
    Model(copy)
    assert not reads


def test_verify_finds_what_went_bad_on_the_disk_and_later_openings_refuse_it(copy, reads, monkeypatch):
    monkeypatch.setattr(checking, "_state", lambda *_: "no time has changed")
    model = Model(copy)
    assert output("verify", copy) == f"{copy}: all {len(files_of(copy)) - 1} files match their checksums.\n"
    damaged = model.part("index") / "suffixes.npy", model.part("tuning") / "scorer.safetensors"
    for path in damaged:
        damage_quietly(path)
    Model(copy)
    with pytest.raises(ModelError) as refused:
        moses_ext.verify(copy)
    assert re.findall(r"(\S+) is damaged", str(refused.value)) == list(map(str, damaged))
    assert "suffixes.npy is damaged" in refusal("translate", copy)


def test_a_change_does_not_give_damage_a_new_checksum(copy, data):
    damage_quietly(Model(copy).part("lm") / "words.txt")
    with pytest.raises(ModelError, match=r"words\.txt is damaged"):
        moses_ext.add(copy, **data.dev)


def test_copying_again_mends_a_damaged_copy(copy, tuned):
    damage_quietly(Model(copy).part("lm") / "words.txt")
    assert moses_ext.verify(tuned.copy_to(copy))


def test_files_that_a_copy_from_macos_adds_do_no_harm(copy, data, translations):
    (Model(copy).part("index") / "._source.npy").write_bytes(b"\0\5\26\7")
    assert moses_ext.translate(copy, data.sources) == translations


def test_a_damaged_language_model_for_moses_is_written_again(copy, data, moses):
    options = moses_ext.DecoderOptions("moses", moses=moses, threads=1)
    expected = moses_ext.translate(copy, data.sources[:3], options)
    (written,) = (copy / "work/moses").glob("lm-*")
    content = written.read_bytes()
    written.write_bytes(zero_half(content))
    assert moses_ext.translate(copy, data.sources[:3], options) == expected
    assert written.read_bytes() == content


@pytest.fixture
def format_1(tmp_path):
    shutil.unpack_archive(STORED / "1.tar.xz", tmp_path)
    return tmp_path / "phrases"


@pytest.mark.parametrize("name", ["source_starts.npy", "target.npy"])
def test_a_model_without_checksums_is_refused_where_its_structure_is_broken(format_1, name):
    assert "no checksums" in output("verify", format_1)
    path = Model(format_1).part("index") / name
    path.write_bytes(zero_half(path.read_bytes()))
    assert f"{name} is damaged" in refusal("translate", format_1)


def test_a_model_without_checksums_gets_them_with_its_next_change(format_1):
    expected = moses_ext.translate(format_1, SENTENCES)
    copy = Model(format_1).copy_to(format_1.with_name("copy"))
    with editing(format_1) as draft:
        draft.update(preset="best")
    for model in (copy.folder, format_1):
        assert moses_ext.verify(model) == len(files_of(model)) - 1
        assert moses_ext.translate(model, SENTENCES) == expected
