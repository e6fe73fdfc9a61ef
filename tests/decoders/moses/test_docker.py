"""A real engine and small images imported from this machine's files, so that nothing is pulled."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import uuid
from pathlib import Path

import pytest

import moses_ext
from moses_ext import DecoderError, DecoderOptions
from moses_ext.decoders.moses.doctor import examine
from moses_ext.decoders.moses.installations import DockerMoses
from tuning import TuningSettings

NO_NETWORKING = ["--iptables=false", "--ip6tables=false", "--ip-forward=false", "--ip-masq=false", "--bridge=none"]
# Runs `moses-ext decode`, and prints every file that it took.
FILES_OF_DECODE = """
import atexit, sys
def report():
    modules = [getattr(m, key, None) for m in list(sys.modules.values()) for key in ("__file__", "__cached__")]
    mapped = [line.split(None, 5)[-1].strip() for line in open("/proc/self/maps")]
    print(*(name for name in [*modules, *mapped] if isinstance(name, str)), sep="\\n")
atexit.register(report)
from moses_ext.cli import main
main()
"""


def docker(*words, check=True, **options):
    return subprocess.run(["docker", *map(str, words)], capture_output=True, check=check, **options)


def with_libraries(*programs):
    listed = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    return [*programs, *re.findall(r"(/\S+) \(0x", listed)]


@pytest.fixture(scope="module")
def engine(wait_for):
    """The engine that DOCKER_HOST names, or else a private one. The machine's own is never used unasked."""
    if not shutil.which("docker") or sys.platform != "linux":
        pytest.skip("these tests need Linux and the docker program")
    if os.environ.get("DOCKER_HOST"):
        if docker("version", check=False).returncode:
            pytest.skip("no engine answers at DOCKER_HOST")
        yield
        return
    if os.geteuid() or not shutil.which("dockerd"):
        pytest.skip("a private engine needs dockerd and root; or name an engine in DOCKER_HOST")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        (folder / "config").write_text("{}")
        patch.setenv("DOCKER_HOST", f"unix://{folder}/socket")
        places = [f"--{key}={folder / key}" for key in ("data-root", "exec-root", "pidfile")]
        with (folder / "log").open("wb") as log:
            command = ["dockerd", f"--config-file={folder}/config", f"--host=unix://{folder}/socket", *places]
            daemon = subprocess.Popen([*command, *NO_NETWORKING], stdout=log, stderr=log)
        try:
            wait_for(lambda: daemon.poll() is not None or not docker("version", check=False).returncode)
            if daemon.poll() is not None:
                pytest.skip(f"no Docker engine starts here: {(folder / 'log').read_text()[-200:]}")
            yield
        finally:
            daemon.terminate()
            daemon.wait()


@pytest.fixture(scope="module")
def image_of(engine, tmp_path_factory):
    """An image with a shell, `files` at their own paths, and `script` as its `moses`."""
    made = []

    def image_of(script, files=(), tools=()):
        folder = tmp_path_factory.mktemp("image")
        (folder / "moses").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "moses").chmod(0o755)
        programs = with_libraries("/bin/sh", *map(shutil.which, tools))
        with tarfile.open(folder / "tar", "w", dereference=True) as tar:
            tar.add(folder / "moses", "usr/local/bin/moses")
            for file in {os.path.normpath(file) for file in (*programs, *files) if Path(file).is_file()}:
                tar.add(file)
        made.append(f"moses-ext-test-{uuid.uuid4().hex[:8]}")
        docker("import", folder / "tar", made[-1])
        (folder / "tar").unlink()
        if (trial := docker("run", "--rm", "--network=none", made[-1], "/bin/sh", "-c", ":", check=False)).returncode:
            pytest.skip(f"this engine starts no container: {trial.stderr[-200:]}")
        return made[-1]

    yield image_of
    docker("rmi", "--force", *made, check=False)


@pytest.fixture(scope="module")
def image(image_of, systems):
    """With the real Moses where there is one, and otherwise with `moses-ext decode` under its name."""
    if os.environ.get("MOSES_BIN"):
        program = str(Path(os.environ["MOSES_BIN"]).absolute() / "moses")
        return image_of(f"exec '{program}' \"$@\"", with_libraries(program))
    command = [sys.executable, "-c", FILES_OF_DECODE, "decode", "-f", "moses.ini"]
    used = subprocess.run(
        command, cwd=systems["phrase"].parent, input="a\n", capture_output=True, text=True, check=True
    )
    files = [name for name in used.stdout.splitlines() if name.startswith("/") and not name.startswith("/dev/")]
    python = os.path.realpath(sys.executable)
    files += with_libraries(python, *(name for name in files if name.endswith(".so")))
    files += [*Path(sys.prefix).glob("lib/*/site-packages/*.pth"), Path(sys.prefix) / "pyvenv.cfg", sys.executable]
    libraries = ":".join(sorted({str(Path(name).parent) for name in with_libraries(python)[1:]}))
    decode = f"'{sys.executable}' -c 'from moses_ext.cli import main; main()' decode"
    return image_of(f'LD_LIBRARY_PATH={libraries} exec {decode} "$@"', files)


def containers(image):
    return docker("ps", "--all", "--quiet", f"--filter=ancestor={image}", text=True).stdout.split()


@pytest.mark.parametrize("kind", ["phrase", "hierarchical"])
def test_docker_translates_as_moses_on_the_host(kind, image, models, odd_data, moses, odd, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(odd()))
    found = moses_ext.translate(models[kind], odd_data.sources, DecoderOptions("docker", image=image, threads=2))
    assert found == moses_ext.translate(models[kind], odd_data.sources, DecoderOptions("moses", moses=moses, threads=1))
    assert found[-1] == "a|b [x] <seg> el barco"
    assert not containers(image)


def test_an_attached_system_tunes_through_docker(image, systems, attach, odd_data):
    model, settings = attach(systems["phrase"]), TuningSettings(scorer="mert", iterations=1, nbest=5)
    result = moses_ext.tune(
        model, odd_data.dev["src"], odd_data.dev["tgt"], settings, DecoderOptions("docker", image=image)
    )
    assert result.dev_bleu > 80
    assert "Context0_0" in result.weights


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_container_is_shut_in_and_does_not_outlive_the_command(
    image_of, models, odd_data, start, tmp_path, number, wait_for
):
    image = image_of("sleep 600", tools=["sleep"])
    words = "--decoder", "docker", "--image", image, "--input", odd_data.test
    command = start("translate", models["phrase"].folder, *words, TMPDIR=str(tmp_path))
    ours = ["ps", "--quiet", f"--filter=ancestor={image}", "--filter=label=moses-ext.decoder"]
    (container,) = wait_for(lambda: docker(*ours, text=True).stdout.split())
    (facts,) = json.loads(docker("inspect", container).stdout)
    os.killpg(command.pid, number)
    command.communicate()
    assert facts["HostConfig"]["NetworkMode"] == "none"
    assert facts["Config"]["User"] in (f"{os.getuid()}:{os.getgid()}", "0:0")
    assert [mount["RW"] for mount in facts["Mounts"]] == [False, False]
    wait_for(lambda: not containers(image))


def test_a_hung_or_failing_container_is_reported_and_removed(image_of, models):
    image = image_of('echo loading >&2; read -r line < input; [ "$line" = a ] && exit 5; sleep 600', tools=["sleep"])
    for line, timeout, cause in (("a", 60, "(?s)exit status 5.*loading"), ("b", 3, "no progress for 3 s")):
        with pytest.raises(DecoderError, match=cause):
            moses_ext.translate(models["phrase"], [line], DecoderOptions("docker", image=image, timeout=timeout))
        assert not containers(image)


def test_doctor_tries_the_image_and_names_a_missing_one(image_of, tmp_path):
    image = image_of("echo b")
    findings = list(examine(tmp_path, image, False))
    assert not any(finding.fault for finding in findings)
    assert [finding.text for finding in findings].count("  per-sentence grammars: yes") == 1
    with pytest.raises(DecoderError, match=r"no image absent.*make docker-image"):
        DockerMoses("absent")
