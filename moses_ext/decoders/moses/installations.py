"""Where Moses's programs are, and the commands that start them: on this machine, or in a Docker image."""

import csv
import io
import json
import os
import shutil
import subprocess
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from moses_ext.decoders.base import DecoderOptions
from moses_ext.decoders.moses.processes import Command
from moses_ext.errors import DecoderError

CONTAINER_LABEL = "moses-ext.decoder"
_ANSWER_SECONDS = 60


class Installation(Protocol):
    name: str
    """For messages."""
    identity: str
    """Changes when the programs do."""

    def has(self, program: str) -> bool: ...

    def command(self, words: Sequence[str], folder: Path, reads: Iterable[Path] = (), writes: bool = False) -> Command:
        """To be run in `folder`, whose links lead to `reads`. `writes` says whether it changes the folder."""
        ...


def find_installation(options: DecoderOptions) -> Installation:
    return DockerMoses(options.image) if options.decoder == "docker" else HostMoses(options.moses)


class HostMoses:
    """`folder`, or else MOSES_BIN, or else the PATH. Moses's top folder and the program itself are taken too."""

    def __init__(self, folder: Path | None = None) -> None:
        named = folder or os.environ.get("MOSES_BIN", "").strip() or shutil.which("moses")
        if not named:
            raise DecoderError(
                "No Moses was found. Name the folder with the `moses` program in MOSES_BIN or with --moses, "
                "or use --decoder embedded."
            )
        place = Path(named).expanduser().absolute()
        program = next((path for path in (place / "moses", place / "bin" / "moses", place) if path.is_file()), None)
        if program is None:
            raise DecoderError(f"There is no `moses` program in {place}. Correct MOSES_BIN or --moses.")
        if not os.access(program, os.X_OK):
            raise DecoderError(f"{program} is not executable. Allow it with chmod +x.")
        self._moses = program
        self.name, self.identity = str(program), f"{program} {program.stat().st_mtime_ns}"

    def has(self, program: str) -> bool:
        return os.access(self._path(program), os.X_OK)

    def command(self, words: Sequence[str], folder: Path, reads: Iterable[Path] = (), writes: bool = False) -> Command:
        return Command([str(self._path(words[0])), *words[1:]])

    def _path(self, program: str) -> Path:
        return self._moses if program == "moses" else self._moses.with_name(program)


class DockerMoses:
    """An image with `moses` on its PATH. Its containers have no network, and see only the files that they need."""

    def __init__(self, image: str) -> None:
        # A rootless engine maps the container's root to the caller, and any other user to a stranger.
        self._user = "0:0" if ask_engine().rootless else f"{os.getuid()}:{os.getgid()}"
        inspected = _docker("image", "inspect", "--format", "{{.Id}}", "--", image)
        if inspected.returncode:
            raise DecoderError(
                f"Docker has no image {image}. Build it with `make docker-image`, or name another with --image."
            )
        self.name, self.identity = f"the image {image}", inspected.stdout.strip()

    def has(self, program: str) -> bool:
        asked = _docker(
            "run", "--rm", "--network=none", "--entrypoint=sh", self.identity, "-c", f"command -v {program}"
        )
        return not asked.returncode

    def command(self, words: Sequence[str], folder: Path, reads: Iterable[Path] = (), writes: bool = False) -> Command:
        name, folder = f"moses-ext-{uuid.uuid4().hex[:12]}", folder.resolve()
        # Everything keeps its path, so that links hold in the container too.
        mounts = [_mount(folder, writes), *(_mount(path, False) for path in sorted(set(reads)))]
        options = [
            *("--rm", f"--name={name}", f"--label={CONTAINER_LABEL}", "--log-driver=none", "--ulimit=core=0"),
            *("--network=none", f"--user={self._user}", "--cap-drop=ALL", "--security-opt=no-new-privileges"),
            *mounts,
            f"--workdir={folder}",
            f"--entrypoint={words[0]}",
        ]
        engine = _engine_program()
        return Command([engine, "run", *options, self.identity, *words[1:]], [engine, "rm", "--force", name])


@dataclass(frozen=True)
class ContainerEngine:
    version: str
    rootless: bool


def ask_engine() -> ContainerEngine:
    """Docker or Podman, which may also answer under the name `docker`. Raises the reason if there is none to ask."""
    answer = _docker("info", "--format", "{{json .}}")
    try:
        facts = json.loads(answer.stdout)
        if "host" in facts:
            return ContainerEngine(f"Podman {facts['version']['Version']}", facts["host"]["security"]["rootless"])
        if facts["ServerVersion"]:
            return ContainerEngine(facts["ServerVersion"], "name=rootless" in (facts.get("SecurityOptions") or ()))
        cause = answer.stderr.strip() or " ".join(facts.get("ServerErrors") or ())
    except (ValueError, KeyError, TypeError):
        cause = answer.stderr.strip()
    raise DecoderError(
        "No Docker engine answers. Start one, or use --decoder moses or embedded. "
        f"`{_engine_program()}` says: {cause[:400] or 'nothing'}"
    )


def _engine_program() -> str:
    for program in ("docker", "podman"):
        if shutil.which(program):
            return program
    raise DecoderError("There is no `docker` program on the PATH, nor `podman`. Install one, or use another --decoder.")


def _docker(*words: str) -> "subprocess.CompletedProcess[str]":
    program = _engine_program()
    try:
        return subprocess.run(
            [program, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_ANSWER_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise DecoderError(f"`{program} {words[0]}` gave no answer in {_ANSWER_SECONDS} s. Check the engine.") from None


def _mount(path: Path, writable: bool) -> str:
    """Docker reads the option as a line of CSV, which lets a path hold commas, colons and quotes."""
    fields = ["type=bind", f"source={path}", f"target={path}"]
    if not writable:
        fields.append("readonly")
    line = io.StringIO()
    csv.writer(line).writerow(fields)
    return f"--mount={line.getvalue().removesuffix(csv.excel.lineterminator)}"
