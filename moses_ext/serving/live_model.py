"""The model that a server translates with. It follows the folder: corrections, merges, a new tuning."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Lock
from typing import NamedTuple

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import MosesExtError
from moses_ext.model.opening import Model
from moses_ext.training.adding import MOST_UNMERGED, corpus_to_join, note_pairs, open_for_adding
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.selection import Selection
from moses_ext.translation.choice import Choice, make_choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.passages import translate_passages
from moses_ext.translation.translator import translate_block
from moses_ext.util.ownership import MANIFEST
from moses_ext.util.progress import log

TEXT_NAME = "the text"
_SECONDS_BETWEEN_MERGES = 600
_ORIGIN = "a correction sent to the server"


class Served(NamedTuple):
    """What a process needs to open the model as the server does. The paths are absolute."""

    folder: Path
    options: DecoderOptions
    glossary: Path | None = None


class LiveModel:
    """Any thread may use it."""

    def __init__(self, served: Served) -> None:
        self.served = served
        self._following, self._correcting = Lock(), Lock()
        self._merge: subprocess.Popen[bytes] | None = None
        self._next_merge = 0.0
        self._version = self._stored_version()
        self._system = self._opened()

    @property
    def model(self) -> Model:
        """As it was when it was last used."""
        return self._system[0].model

    def current(self) -> tuple[Engine, Choice]:
        """With all that was stored before this call. A folder that turns bad leaves the last good model in use."""
        with self._following:
            if (version := self._stored_version()) != self._version:
                self._version = version
                try:
                    self._system = self._opened()
                except (MosesExtError, OSError) as error:
                    log.warning("Going on with the model and glossary as they were. %s", error)
            with suppress(FileNotFoundError):  # the model is being replaced
                self.model.catch_up()
            return self._system

    def translate(self, texts: Sequence[str]) -> list[str]:
        return translate_passages(*self.current(), texts, TEXT_NAME)

    def _stored_version(self) -> list[tuple[int, int] | None]:
        return [_identity(path) for path in (self.served.folder / MANIFEST, self.served.glossary) if path]

    def _opened(self) -> tuple[Engine, Choice]:
        engine = Engine(Model(self.served.folder), self.served.options)
        choice = replace(make_choice(engine, glossary=self.served.glossary), text_only=True)
        # What is loaded on first use is loaded now, and on one thread.
        translate_block(engine, [(1, "A test.")], choice, "the first request")
        return engine, choice

    def correct(self, source: str, target: str, links: str | None = None) -> None:
        """Once this returns, the pair is on the disk, and every later translation goes by it."""
        with self._correcting:
            model = self.current()[0].model
            if model.manifest.attached or not model.manifest.journal:
                open_for_adding(self.served.folder)
                model = self.current()[0].model
            with NamedTemporaryFile("w") as alignment:
                files = CorpusFiles.typed([(source, target)], _ORIGIN)
                # A client's links count its own tokens, which only a model of tokenised text shares.
                if links and model.manifest.tokenized:
                    print(*links.split(), file=alignment, flush=True)
                    files.alignments = [Path(alignment.name)]
                lines = files.read(*model.manifest.languages)
                note_pairs(model, files, lines, corpus_to_join(model, None), Selection())
            if len(model.unmerged) >= MOST_UNMERGED:
                self._start_merge()

    def _start_merge(self) -> None:
        """In a process of its own, whose memory goes when it ends."""
        if time.monotonic() >= self._next_merge and not (self._merge and self._merge.poll() is None):
            self._next_merge = time.monotonic() + _SECONDS_BETWEEN_MERGES
            folder = str(self.served.folder)
            command = [sys.executable, "-P", "-m", "moses_ext", "add", "--merge", "--threads", "1", folder]
            self._merge = subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def close(self) -> None:
        """A merge that is stopped loses nothing."""
        if self._merge:
            self._merge.terminate()
            self._merge.wait()


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_mtime_ns
