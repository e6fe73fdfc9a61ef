"""The next state of a model, while a command builds it. Nothing here touches the model that readers see."""

import json
import os
import shutil
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import Any

from moses_ext.model.checking import faults_of
from moses_ext.model.leases import Lease
from moses_ext.model.manifest import FORMAT_VERSION, Manifest, Part
from moses_ext.util.checksums import fingerprint
from moses_ext.util.files import flush_to_disk, write_text
from moses_ext.util.heap import release_freed_memory
from moses_ext.util.ownership import PARTS, WORK
from moses_ext.util.progress import log

Builder = Callable[[Path], Any]
"""Fills the empty folder that it is given. It may return facts about the part, as JSON values."""
WAITING = "next-"
"""Before a role: the part takes that role's place at the next tuning."""
_FINISHED = "finished"


@dataclass(frozen=True)
class Finished:
    """A part that a command has built. Its record outlives a kill, so that a rerun need not build it again."""

    key: str
    part: Part
    facts: Any


class Draft:
    """Parts may be built on several threads at once."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self.work = folder / WORK
        """For checkpoints and logs, which outlive a killed command but are no part of the model."""
        self.leases: list[Lease] = []
        self._updating = Lock()

    def path(self, role: str) -> Path:
        return self.folder / PARTS / self.manifest.parts[role]

    def update(self, **fields: Any) -> None:
        with self._updating:
            self.manifest = replace(self.manifest, **fields)

    def add_part(self, role: str, builder: Builder) -> None:
        """Build a part, which takes the place of any earlier one in that role."""
        self._set_part(role, self._build(role, builder)[0])

    def add_reusable_part(self, role: str, inputs: object, builder: Builder) -> Any:
        """As `add_part`, unless an interrupted command has built it from the same `inputs`. Returns its facts.

        `inputs` must hold everything that shapes the part, in a form that `fingerprint` takes.
        """
        finished = self._reuse_or_build(role, inputs, builder)
        self._set_part(role, finished.part)
        return finished.facts

    def intermediate(self, name: str, inputs: object, builder: Builder) -> Path:
        """The folder of a costly result that is reused like a part, but does not stay in the model."""
        return self.folder / PARTS / self._reuse_or_build(name, inputs, builder).part.name

    def share_part(self, role: str, model: Path, part: Part) -> None:
        """Take over a checked part of another model, under the same name. On one disk the two share its files."""
        source, destination = model / PARTS / part.name, self.folder / PARTS / part.name
        self.leases.append(Lease(self.folder, [part.name]))
        if not destination.exists() or faults_of(self.folder, role, part):
            shutil.rmtree(destination, ignore_errors=True)
            same_disk = source.stat().st_dev == self.folder.stat().st_dev
            shutil.copytree(source, destination, copy_function=os.link if same_disk else shutil.copy)
            self._flush(part)
        self._set_part(role, part if part.checksums else Part.measure(self.folder, part.name))

    def drop_parts(self, prefix: str) -> None:
        self._change_parts(lambda parts: {role: part for role, part in parts.items() if not role.startswith(prefix)})

    def promote_waiting_parts(self) -> None:
        for role in list(self.manifest.parts):
            if role.startswith(WAITING):
                self._set_part(role.removeprefix(WAITING), self.manifest.part(role))
        self.drop_parts(WAITING)

    def _reuse_or_build(self, role: str, inputs: object, builder: Builder) -> Finished:
        key, record = fingerprint(version("moses-ext"), FORMAT_VERSION, inputs), self.work / _FINISHED / f"{role}.json"
        finished = _read_record(record)
        if finished and finished.key == key and not faults_of(self.folder, role, finished.part):
            log.info("Reusing the %s that an interrupted command had finished.", role)
            return finished
        finished = Finished(key, *self._build(role, builder))
        write_text(record, json.dumps({"checksum": fingerprint(finished), **asdict(finished)}))
        return finished

    def _build(self, role: str, builder: Builder) -> tuple[Part, Any]:
        name = f"{role}-{uuid.uuid4().hex[:8]}"
        (self.folder / PARTS / name).mkdir()
        facts = builder(self.folder / PARTS / name)
        release_freed_memory()
        part = Part.measure(self.folder, name)
        self._flush(part)
        return part, facts

    def _flush(self, part: Part) -> None:
        """After a power cut, no manifest or record may name files that never reached the disk."""
        for file in part.sizes:
            flush_to_disk(self.folder / PARTS / file)

    def _set_part(self, role: str, part: Part) -> None:
        self._change_parts(lambda parts: {**parts, role: part})

    def _change_parts(self, change: Callable[[dict[str, Part]], dict[str, Part]]) -> None:
        with self._updating:
            parts = {role: self.manifest.part(role) for role in self.manifest.parts}
            self.manifest = self.manifest.with_parts(change(parts))


def finished_parts(folder: Path) -> list[str]:
    """The names of the parts that interrupted commands have left for a rerun."""
    records = map(_read_record, (folder / WORK / _FINISHED).glob("*.json"))
    return [finished.part.name for finished in records if finished]


def forget_finished_parts(folder: Path) -> None:
    shutil.rmtree(folder / WORK / _FINISHED, ignore_errors=True)


def _read_record(path: Path) -> Finished | None:
    try:
        fields = json.loads(path.read_bytes())
        finished = Finished(fields["key"], Part(**fields["part"]), fields["facts"])
        return finished if fingerprint(finished) == fields["checksum"] else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
