"""The user's files of sentence pairs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment, read_alignment
from moses_ext.errors import InputError
from moses_ext.memory.entries import Entry
from moses_ext.memory.origins import File, Origin, OriginList, Standing
from moses_ext.text.corpora.pairs import FilePairs, Pair, Places, Wording
from moses_ext.text.corpus import read_corpus_files, read_text_files
from moses_ext.util.files import StrPath
from moses_ext.util.progress import log

Paths = StrPath | Sequence[StrPath] | None
"""What an option that may repeat gives."""


def listed_paths(names: Paths) -> list[Path]:
    if names is None:
        return []
    if isinstance(names, Sequence) and not isinstance(names, str):
        return [Path(name) for name in names]
    return [Path(names)]


@dataclass(frozen=True)
class Corpus:
    """One --corpus, or one --src with its --tgt."""

    path: Path
    tgt: Path | None = None

    def read(self, src_lang: str, tgt_lang: str) -> list[FilePairs]:
        if self.tgt:
            return [read_text_files(self.path, self.tgt)]
        return read_corpus_files(self.path, src_lang, tgt_lang)

    def origin_of(self, places: Places, standing: Standing | None) -> File:
        """Named from the corpus's own name down, since a model is handed on. `standing` overrides its own."""
        if self.tgt:
            return File(self.path.name, places.counted, standing or Standing.CORPUS)
        name = Path(self.path.absolute().name, Path(places.file).relative_to(self.path)).as_posix()
        return File(name, places.counted, standing or Standing.MEMORY)

    def __str__(self) -> str:
        return f"{self.path} and {self.tgt}" if self.tgt else str(self.path)


@dataclass(frozen=True)
class TypedCorpus(Corpus):
    """Pairs that come from no file. Its `path` is only a name."""

    wordings: Sequence[Wording] = ()

    def read(self, src_lang: str, tgt_lang: str) -> list[FilePairs]:
        pairs = (Pair.of(number, wording) for number, wording in enumerate(self.wordings, 1))
        return [FilePairs.of(pairs, self.path, "pair")]

    def origin_of(self, places: Places, standing: Standing | None) -> File:
        return File(str(self.path), "", standing or Standing.MEMORY)


class CorpusFiles:
    """Corpora that are read as one text, and either no word alignments or one for each."""

    def __init__(self, corpora: Sequence[Corpus], alignments: Sequence[Path]) -> None:
        self.corpora, self.alignments = corpora, alignments
        self.rows: list[slice] = []
        """After `read`: the rows that came from each of `corpora`."""
        self._read: list[tuple[Corpus, FilePairs]] = []

    @classmethod
    def of(cls, src: Paths = None, tgt: Paths = None, corpus: Paths = None, alignment: Paths = None) -> "CorpusFiles":
        """The pairs of text files come first, and each kind keeps its order."""
        sources, targets, bilingual, alignments = map(listed_paths, (src, tgt, corpus, alignment))
        if len(sources) != len(targets):
            raise InputError(f"Each --src needs its --tgt, but there are {len(sources)} and {len(targets)}.")
        corpora = [*map(Corpus, sources, targets), *map(Corpus, bilingual)]
        if not corpora:
            raise InputError("Name the corpus with either --src and --tgt, or --corpus.")
        if alignments and sources and bilingual:
            raise InputError(
                "With both --src and --corpus, it is unclear which corpus an --alignment belongs to. "
                "Give all corpora in one of the two ways."
            )
        if alignments and len(alignments) != len(corpora):
            raise InputError(
                f"Give one --alignment for each corpus, in the same order: {len(corpora)}, not {len(alignments)}."
            )
        return cls(corpora, alignments)

    @classmethod
    def typed(cls, pairs: Sequence[tuple[str, str]], name: str) -> "CorpusFiles":
        return cls([TypedCorpus(Path(name), wordings=[Wording(*pair) for pair in pairs])], [])

    def read(self, src_lang: str, tgt_lang: str) -> tuple[list[str], list[str]]:
        """The lines of all corpora. A region in a language's code picks that variant where a file has several."""
        source: list[str] = []
        target: list[str] = []
        self.rows, self._read = [], []
        for corpus in self.corpora:
            start = len(source)
            for file in corpus.read(src_lang, tgt_lang):
                source += file.source
                target += file.target
                self._read.append((corpus, file))
            self.rows.append(slice(start, len(source)))
            if len(self.corpora) > 1:
                if start == len(source):
                    raise InputError(f"There is no sentence pair in {corpus}.")
                log.info("Read %s pairs from %s.", f"{len(source) - start:,}", corpus)
        return source, target

    def place_of(self, row: int) -> str:
        """After `read`: "FILE, line N" or "FILE, unit N" for a row of its result."""
        for _, file in self._read:
            if row < len(file.places):
                return file.places[row]
            row -= len(file.places)
        raise IndexError("The corpora have fewer rows.")

    def origins(self, standing: Standing | None = None) -> OriginList:
        """After `read`: one for each row. By default a --corpus is a memory, and two text files are not."""
        return OriginList.joined(
            OriginList.of_file(corpus.origin_of(file.places, standing), file.places.numbers)
            for corpus, file in self._read
        )

    def wordings(self) -> Iterator[Sequence[Wording]]:
        """After `read`: those of each row."""
        return (file.wordings_of(row) for _, file in self._read for row in range(len(file.source)))

    def entries(self, standing: Standing | None = None, held_out: Collection[str] = ()) -> list[Entry]:
        """After `read`: what a memory keeps of the files that bind a translation, less the sources `held_out`."""
        entries = []
        for corpus, file in self._read:
            origin = corpus.origin_of(file.places, standing)
            if origin.standing is Standing.CORPUS:
                continue
            for row, number in enumerate(file.places.numbers):
                if file.source[row] not in held_out:
                    entries += [Entry(wording, Origin(origin, number)) for wording in file.wordings_of(row)]
        return entries

    def read_links(
        self, source_lengths: Sequence[int], target_lengths: Sequence[int], keep: NDArray[np.bool_]
    ) -> Alignment | None:
        """After `read`: the user's links for the kept pairs, given every pair's lengths in tokens. None without any."""
        if not self.alignments:
            return None
        parts = [
            read_alignment(path, source_lengths[rows], target_lengths[rows], keep[rows])
            for path, rows in zip(self.alignments, self.rows, strict=True)
        ]
        return Alignment.joined(parts)

    def names(self, given: Sequence[str] = ()) -> list[str]:
        """A distinct name for each corpus: the user's, else the shortest that its file's name offers."""
        if given:
            names = [" ".join(name.split()) for name in given]
            if len(set(filter(None, names))) != len(names) or len(names) != len(self.corpora):
                raise InputError(f"Give each of the {len(self.corpora)} corpora a --name of its own, in their order.")
            return names
        paths = [corpus.path.absolute() for corpus in self.corpora]
        stems = [path.name.partition(".")[0] for path in paths]
        for names in (stems, [path.stem for path in paths], [f"{path.parent.name}/{path.name}" for path in paths]):
            if len(set(filter(None, names))) == len(names):
                return names
        return [f"{stem} {number}" for number, stem in enumerate(stems, 1)]

    def __str__(self) -> str:
        return ", ".join(map(str, self.corpora))
