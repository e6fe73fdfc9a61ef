"""What Docker and Podman answer to `info`, from scripts that stand in for them."""

import json

import pytest

from moses_ext import DecoderError
from moses_ext.decoders.moses.installations import DockerMoses, ask_engine

PODMAN = {"host": {"security": {"rootless": True}}, "version": {"Version": "5.8.2"}}
DOCKER = {"ServerVersion": "28.2.2", "SecurityOptions": ["name=seccomp,profile=builtin", "name=rootless"]}


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(name, answer):
        (tmp_path / name).write_text(
            f"#!/bin/sh\nif [ $1 = info ]; then echo '{json.dumps(answer)}'; else echo id; fi\n"
        )
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("os.getuid", lambda: 1000)
    return install


@pytest.mark.parametrize(
    ("name", "answer", "version"),
    [("podman", PODMAN, "Podman 5.8.2"), ("docker", PODMAN, "Podman 5.8.2"), ("docker", DOCKER, "28.2.2")],
)
def test_a_rootless_engine_is_found_under_either_name(install, tmp_path, name, answer, version):
    install(name, answer)
    assert ask_engine().version == version
    words = DockerMoses("image").command(["moses"], tmp_path).words
    assert words[0] == name
    assert "--user=0:0" in words


def test_a_client_without_an_engine_gives_its_reason(install):
    install("docker", {"ServerVersion": "", "ServerErrors": ["Cannot connect"]})
    with pytest.raises(DecoderError, match=r"No Docker engine answers.*Cannot connect"):
        ask_engine()
