"""The user's files of sentence pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment, read_alignment
from moses_ext.errors import InputError
from moses_ext.text.corpus import read_corpus
from moses_ext.text.reading import read_parallel
from moses_ext.util.files import StrPath

Paths = StrPath | Sequence[StrPath] | None
"""What an option that may repeat gives."""


def listed_paths(names: Paths) -> list[Path]:
    if names is None:
        return []
    if isinstance(names, Sequence) and not isinstance(names, str):
        return [Path(name) for name in names]
    return [Path(names)]


@dataclass(frozen=True)
class CorpusFiles:
    """Two text files, or one TSV, TMX or PO file; and the user's word alignment, if any."""

    src: Path | None = None
    tgt: Path | None = None
    corpus: Path | None = None
    alignment: Path | None = None

    @classmethod
    def of(cls, *names: Paths) -> "CorpusFiles":
        return cls(*(next(iter(listed_paths(name)), None) for name in names))

    def read(self, src_lang: str, tgt_lang: str) -> tuple[list[str], list[str]]:
        if self.corpus and not (self.src or self.tgt):
            return read_corpus(self.corpus, src_lang, tgt_lang)
        if self.src and self.tgt and not self.corpus:
            source, target = read_parallel(self.src, self.tgt)
            return source, target
        raise InputError("Name the corpus with either --src and --tgt, or --corpus.")

    def read_links(
        self, source_lengths: Sequence[int], target_lengths: Sequence[int], keep: NDArray[np.bool_]
    ) -> Alignment | None:
        """After `read`: the user's links for the kept pairs, given every pair's lengths in tokens. None without any."""
        return read_alignment(self.alignment, source_lengths, target_lengths, keep) if self.alignment else None

    def __str__(self) -> str:
        return str(self.corpus or f"{self.src} and {self.tgt}")
