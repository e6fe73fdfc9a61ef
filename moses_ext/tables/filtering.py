"""Cuts a text table down to the lines that some sentences can use, so that Moses loads it quickly."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from moses_ext.text.reading import iter_blocks

# Of a longer run of words, only the start is looked up.
_LONGEST_RUN = 10
_NON_TERMINAL = re.compile(rb"(?<!\S)\[\S+\](?!\S)")


class SourceFilter:
    """Keeps a phrase that occurs in the sentences, and a rule whose every run of words does."""

    def __init__(self, sentences: Iterable[Sequence[str]]) -> None:
        self._runs: set[bytes] = {b""}
        for tokens in sentences:
            words = [word.encode() for word in ("<s>", *tokens, "</s>")]
            for length in range(1, _LONGEST_RUN + 1):
                self._runs.update(b" ".join(words[at : at + length]) for at in range(len(words) - length + 1))

    def copy(self, table: Path, out: Path) -> None:
        """Lines are copied as they are, with their links, sparse features and properties."""
        with out.open("wb") as file:
            for block in iter_blocks(table):
                for source, lines in groupby(block.split(b"\n"), lambda line: line.partition(b"|||")[0]):
                    if source.strip() and self._keeps(source):
                        file.writelines(line.rstrip(b"\r") + b"\n" for line in lines)

    def _keeps(self, source: bytes) -> bool:
        runs = _NON_TERMINAL.split(source) if b"[" in source else [source]
        return all(b" ".join(run.split()[:_LONGEST_RUN]) in self._runs for run in runs)
