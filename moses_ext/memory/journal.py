"""The file in which `add` notes its pairs until they are merged. It only grows, by a line with a checksum per call."""

import fcntl
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from moses_ext.errors import ModelError
from moses_ext.memory.entries import Entry
from moses_ext.memory.origins import File, Origin, Standing
from moses_ext.text.corpora.pairs import Wording
from moses_ext.util.files import naming_full_disk, replacing

_TAIL_BYTES = 1 << 16


@dataclass(frozen=True)
class Addition:
    """A pair that has yet to be merged."""

    written: tuple[str, str]
    wordings: Sequence[Wording]
    origin: Origin
    corpus: str
    """The name of the one that it joins."""
    source: Sequence[str] = ()
    """Tokens. Like all fields below, empty for a pair that is unfit to train on."""
    target: Sequence[str] = ()
    links: Sequence[Sequence[int]] = ()
    has_users_links: bool = False
    spellings: dict[str, dict[str, int]] = field(default_factory=dict)
    """Of the target's tokens, as `Spelling.forms` has them."""

    @property
    def entries(self) -> list[Entry]:
        return [Entry(wording, self.origin) for wording in self.wordings]


def start_journal(path: Path, additions: Sequence[Addition] = ()) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(_line(additions))


def append_to_journal(path: Path, additions: Sequence[Addition]) -> None:
    """Once this returns they are on the disk. If it is cut short, none of them counts."""
    with naming_full_disk(path), path.open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.truncate(_end_of_whole_lines(file.fileno()))
        file.seek(0, os.SEEK_END)
        file.write(_line(additions))
        file.flush()
        os.fsync(file.fileno())


def read_journal(path: Path, start: int) -> tuple[list[Addition], int]:
    """The additions from byte `start` on, and the byte at which the next will start."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size < max(start, 1):
                raise ModelError(f"{path} is damaged: it is cut short. Copy the model again, or retrain it.")
            file.seek(start)
            *lines, _unfinished = file.read().split(b"\n")
    except FileNotFoundError:
        raise ModelError(f"{path} is missing. Copy the model again, or retrain it.") from None
    additions: list[Addition] = []
    for line in lines:
        checksum, _, content = line.partition(b" ")
        if checksum != xxh3_64_hexdigest(content).encode():
            raise ModelError(
                f"{path} is damaged: the line at byte {start:,} does not match its checksum. "
                "Delete that line, and add its pairs again."
            )
        additions += map(_restored, json.loads(content))
        start += len(line) + 1
    return additions, start


def _line(additions: Sequence[Addition]) -> bytes:
    content = json.dumps(list(map(vars, additions)), separators=(",", ":")).encode()
    return b"%s %s\n" % (xxh3_64_hexdigest(content).encode(), content)


def _restored(fields: dict[str, Any]) -> Addition:
    (name, counted, standing), number = fields["origin"]
    fields["origin"] = Origin(File(name, counted, Standing(standing)), number)
    fields["wordings"] = [Wording(*wording) for wording in fields["wordings"]]
    fields["written"] = tuple(fields["written"])
    return Addition(**fields)


def _end_of_whole_lines(descriptor: int) -> int:
    """A writer that was killed may have left the start of a line."""
    end = os.fstat(descriptor).st_size
    while end:
        start = max(0, end - _TAIL_BYTES)
        if (last := os.pread(descriptor, end - start, start).rfind(b"\n")) >= 0:
            return start + last + 1
        end = start
    return 0
