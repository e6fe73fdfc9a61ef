"""How docker/build.py finds Moses for the image. No engine is needed."""

import functools
import hashlib
import http.server
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

BUILD = runpy.run_path(str(Path(__file__).resolve().parents[2] / "docker" / "build.py"))


@pytest.fixture
def install(tmp_path):
    """A Moses install in outline. Its `moses` is a real program that loads a library beyond the C library."""
    folder = tmp_path / "my moses" / "bin"
    folder.mkdir(parents=True)
    shutil.copy(shutil.which("bash"), folder / "moses")
    (folder / "build_binary").write_text("#!/bin/sh\n")
    (folder / "mert").write_text("not needed")
    return folder.parent


def gathered(source, tmp_path, sha256=None):
    out = Path(tempfile.mkdtemp(dir=tmp_path))
    BUILD["gather_moses"](str(source), out, tmp_path / "cache", sha256)
    return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}


@pytest.mark.skipif(sys.platform != "linux", reason="gathering libraries needs ldd")
def test_moses_is_taken_alike_from_a_folder_and_an_archive(install, tmp_path):
    expected = gathered(install, tmp_path)
    listed = subprocess.run(["ldd", install / "bin" / "moses"], capture_output=True, text=True).stdout
    libraries = {Path(name).name for name in re.findall(r"(/\S+) \(0x", listed)}
    wanted = {f"lib/{name}" for name in libraries if not re.match(r"ld-|lib(c|m|dl)\.so", name)}
    assert expected.keys() == {"bin/moses", "bin/build_binary", *wanted}
    assert gathered(install / "bin", tmp_path) == expected

    archive = Path(shutil.make_archive(tmp_path / "release", "tar", tmp_path, install.name))
    assert gathered(archive, tmp_path) == expected


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_download_is_fetched_once_and_nothing_runs_on_it(install, address, tmp_path, monkeypatch):
    (install / "lib").mkdir()
    for name in ("libboost.so.1", "libmoses.a"):
        (install / "lib" / name).write_text(name)
    archive = Path(shutil.make_archive(tmp_path / "release", "tar", tmp_path, install.name))
    monkeypatch.setattr(subprocess, "run", lambda command, **_: pytest.fail(f"ran {command[0]}"))
    expected = {name: (install / name).read_bytes() for name in ("bin/moses", "bin/build_binary", "lib/libboost.so.1")}
    assert gathered(address + archive.name, tmp_path) == expected
    archive.unlink()
    assert gathered(address + archive.name, tmp_path) == expected
    with pytest.raises(BUILD["BuildError"], match=r"Cannot download.*404.*MOSES_FROM"):
        gathered(address + "absent.tgz", tmp_path)


def test_an_archive_must_have_the_checksum_that_is_given(install, address, tmp_path):
    archive = Path(shutil.make_archive(tmp_path / "release", "tar", tmp_path, install.name))
    right, wrong = hashlib.sha256(archive.read_bytes()).hexdigest(), "0" * 64

    def refusal(source):
        with pytest.raises(BUILD["BuildError"]) as error:
            gathered(source, tmp_path, wrong)
        return str(error.value)

    assert f"{right}, not {wrong}" in refusal(address + archive.name)
    assert not list((tmp_path / "cache").iterdir())
    assert "bin/moses" in gathered(address + archive.name, tmp_path, right.upper())
    assert "the earlier download" in refusal(address + archive.name)
    assert right in refusal(archive)
    assert "is neither" in refusal(install)


def test_the_image_is_for_the_processor_of_its_moses(tmp_path):
    def flags(header, *given):
        (tmp_path / "moses").write_bytes(header)
        return BUILD["platform_flags"](tmp_path / "moses", list(given))

    elf = b"\x7fELF".ljust(18, b"\0")
    assert flags(elf + b"\x3e\0 rest") == ["--platform=linux/amd64"]
    assert flags(elf + b"\xb7\0 rest") == ["--platform=linux/arm64"]
    assert flags(elf + b"\x3e\0", "--platform=linux/amd64/v3") == flags(b"#!/bin/sh\n") == []
    with pytest.raises(BUILD["BuildError"], match="built for macOS"):
        flags(b"\xcf\xfa\xed\xfe")


def test_a_source_without_moses_is_refused(install, tmp_path):
    (install / "bin" / "moses").unlink()
    archive = shutil.make_archive(tmp_path / "source", "gztar", install)
    for source, message in [
        (install, "Cannot take Moses"),
        (archive, "binaries, not source code"),
        (install / "bin" / "mert", "not a whole tar archive"),
        ("my-image", "write image:my-image"),
    ]:
        with pytest.raises(BUILD["BuildError"], match=message):
            gathered(source, tmp_path)
