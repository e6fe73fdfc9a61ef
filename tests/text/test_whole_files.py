"""A small gzip file that unzips to a huge one is refused before it fills the memory."""

import gzip
import os
import tracemalloc

import pytest

from moses_ext.errors import InputError
from moses_ext.text import reading
from moses_ext.text.corpora import xml_files
from moses_ext.text.corpus import read_corpus
from moses_ext.text.fixed.truecasing import Truecaser
from moses_ext.text.testsets import read_sources

MEGABYTE = 1_000_000


def read(path):
    if path.name.endswith((".po.gz", ".mo.gz", ".tmx.gz")):
        return read_corpus(path, "en", "de")
    return Truecaser(path) if path.name == "truecaser.gz" else read_sources(path)


def refusal(path, start, repeated):
    """The error for `start` and 40 MB of `repeated`, which must come before Python has taken a quarter of that."""
    path.write_bytes(gzip.compress(start) + 40 * gzip.compress(repeated * (MEGABYTE // len(repeated))))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=path.name) as error:
            read(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10 * MEGABYTE
    return str(error.value)


@pytest.mark.parametrize("name", ["in.txt.gz", "in.sgm.gz", "in.jsonl.gz", "in.po.gz", "truecaser.gz"])
def test_a_huge_line_is_named(tmp_path, name):
    assert "line 2: longer than the limit" in refusal(tmp_path / name, b"\n", b"a")


@pytest.mark.parametrize("name", ["in.xml.gz", "in.tmx.gz"])
def test_a_huge_text_in_xml_is_named(tmp_path, name):
    assert "line 3" in refusal(tmp_path / name, b"\n<dataset>\n<seg>", b"a")


@pytest.mark.parametrize(
    "name", ["in.txt.gz", "in.sgm.gz", "in.xml.gz", "in.jsonl.gz", "in.po.gz", "in.mo.gz", "in.tmx.gz", "truecaser.gz"]
)
def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(reading, "MAX_WHOLE_FILE_BYTES", 20 * MEGABYTE)
    monkeypatch.setattr(xml_files, "MAX_MEMORY_FILE_BYTES", 20 * MEGABYTE)
    assert "more than 20,000,000 bytes" in refusal(tmp_path / name, b"", b"a (1)\n")


def test_xml_may_be_one_long_line(tmp_path):
    unit = '<tu><tuv lang="en"><seg>door</seg></tuv><tuv lang="de"><seg>Tür</seg></tuv></tu>'
    (tmp_path / "in.tmx").write_text(f"<tmx>{unit * 13_000}</tmx>", encoding="utf-8")
    assert read_corpus(tmp_path / "in.tmx", "en", "de") == (["door"] * 13_000, ["Tür"] * 13_000)


@pytest.mark.parametrize("content", [b"one\ntwo\n", gzip.compress(b"one\ntwo\n")], ids=["plain", "gzip"])
def test_a_test_set_may_come_through_a_pipe(content):
    out_of, into = os.pipe()
    with os.fdopen(out_of, "rb"):
        with os.fdopen(into, "wb") as feed:
            feed.write(content)
        assert read_sources(f"/dev/fd/{out_of}") == ["one", "two"]
