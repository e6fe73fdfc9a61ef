"""Cuts text tables down to the lines that some sentences can use, so that they load quickly."""

import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path

from moses_ext.tables.reading import existing_file
from moses_ext.text.reading import iter_blocks
from moses_ext.util.progress import step

# Of a longer run of words, only the start is looked up.
_LONGEST_RUN = 10
_NON_TERMINAL = re.compile(rb"(?<!\S)\[\S+\](?!\S)")


class FilteredTables:
    """Keeps a phrase that occurs in the sentences, and a rule whose every run of words does.

    Lines stay as they are, with their links, sparse features and properties. The copies last as long as this object.
    """

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        self._sentences = sentences
        self.copies: dict[Path, Path] = {}

    def copy_of(self, table: Path) -> Path:
        """The filtered copy of a phrase, rule or reordering table, made on the first call."""
        if table not in self.copies:
            copy = self._folder / f"table{len(self.copies)}"
            with step(f"Filtering {table}"), copy.open("wb") as file:
                for block in iter_blocks(existing_file(table)):
                    file.writelines(self._kept_lines(block))
            self.copies[table] = copy
        return self.copies[table]

    def _kept_lines(self, block: bytes) -> Iterator[bytes]:
        for source, lines in groupby(block.split(b"\n"), lambda line: line.partition(b"|||")[0]):
            if source.strip() and self._keeps(source):
                yield from (line.rstrip(b"\r") + b"\n" for line in lines)

    def _keeps(self, source: bytes) -> bool:
        runs = _NON_TERMINAL.split(source) if b"[" in source else [source]
        return all(b" ".join(run.split()[:_LONGEST_RUN]) in self._runs for run in runs)

    @cached_property
    def _runs(self) -> set[bytes]:
        runs = {b""}
        for tokens in self._sentences:
            words = [word.encode() for word in ("<s>", *tokens, "</s>")]
            for length in range(1, _LONGEST_RUN + 1):
                runs.update(b" ".join(words[at : at + length]) for at in range(len(words) - length + 1))
        return runs

    @cached_property
    def _folder(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="moses-ext-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder
