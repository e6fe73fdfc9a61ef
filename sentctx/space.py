"""An encoder with the training sentences' vectors: steps 1 and 2 of Costa-jussà et al. 2014."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sentctx.autoencoder.encoding import Autoencoder
from sentctx.clusters import CENTRES_FILE, ClusteredVectors
from sentctx.encoder import Encoder, Report, Track, Training, untracked
from sentctx.errors import ContextError
from sentctx.lsi import Lsi
from sentctx.neighbours import Similarities, SimilarityRow
from sentctx.storage import building, damaged, read_json, write_json, write_rows
from sentctx.terms import Sentences
from sentctx.tfidf import Tfidf
from sentctx.transformer import Transformer, require_library
from sentctx.vectors import DenseVectors, InvertedIndex

KINDS = ("lsi", "dae", "tfidf", "st:NAME")
_MANIFEST = "space.json"
_QUERY_BLOCK = 32
_CORPUS_BLOCK = 2048


@dataclass(frozen=True)
class _Family:
    encoder: type[Encoder]
    sharpness: float
    paper_sharpness: float


# Sharpness is set by how well it predicts held-out word translations; the 10s are untuned.
_FAMILIES = {
    "lsi": _Family(Lsi, 9.0, 4.0),
    "dae": _Family(Autoencoder, 11.0, 10.0),
    "tfidf": _Family(Tfidf, 13.0, 8.0),
    "st": _Family(Transformer, 10.0, 10.0),
}


def _parse_kind(kind: str) -> tuple[str, str]:
    """The family and, for `st`, the model's name."""
    family, colon, name = (part.strip() for part in kind.partition(":"))
    family = family.lower()
    is_well_formed = bool(name) if family == "st" else not colon
    if family not in _FAMILIES or not is_well_formed:
        raise ContextError(f"{kind!r} is not a kind of context. Choose from {', '.join(KINDS)}.")
    return family, name


def check_kind(kind: str, device: str = "auto") -> str:
    """Return `kind` as a space spells it, or raise ContextError if it cannot be trained here."""
    family, name = _parse_kind(kind)
    if family == "st":
        require_library()
    if family in ("dae", "st") and device not in ("auto", "cpu"):
        from sentctx.devices import choose_device

        choose_device(device)
    return f"st:{name}" if name else family


@dataclass(frozen=True, eq=False, repr=False)
class SentenceSpace:
    """Made by `train` or `load`. It never changes, and any number of threads may use it."""

    kind: str
    sharpness: float  # a good one for `weighted_log_probability`
    report: Report  # facts of training, such as the number of terms
    encoder: Encoder
    _vectors: Any  # InvertedIndex for sparse vectors, and else DenseVectors or ClusteredVectors
    _size: int

    def __len__(self) -> int:
        return self._size

    @classmethod
    def train(
        cls,
        kind: str,
        sentences: Sentences,
        language: str,
        folder: str | os.PathLike[str],
        *,
        seed: int = 1,
        device: str = "auto",
        checkpoints: Path | None = None,
        paper: bool = False,
        clustered: bool = False,
        track: Track = untracked,
    ) -> "SentenceSpace":
        """Train an encoder, and store it with the vectors of `sentences` in a new or empty folder.

        The autoencoder saves its state in the folder `checkpoints` after each epoch, and resumes from it.
        `paper` chooses the paper's terms and weights, without the changes listed in docs/context.md.
        `clustered` suits a large corpus: dense vectors take a quarter of the room, and `nearest` searches only a part.
        """
        kind = check_kind(kind, device)
        if len(sentences) == 0:
            raise ContextError("There are no sentences to learn a context from. Give at least one.")
        family_name, model_name = _parse_kind(kind)
        family = _FAMILIES[family_name]
        training = Training(language, seed, device, checkpoints, paper, track, model_name)
        with building(Path(folder)) as temporary:
            encoder, report = family.encoder.train(sentences, training)
            sharpness = family.paper_sharpness if paper else family.sharpness
            report = {"seed": seed, "paper": paper, **report}
            empty_space = cls(kind, sharpness, report, encoder, _vectors=None, _size=0)
            empty_space._write(sentences, temporary, track, clustered)
        return cls.load(folder)

    def extended(
        self, new_sentences: Sentences, folder: str | os.PathLike[str], *, track: Track = untracked
    ) -> "SentenceSpace":
        """A copy, in a new or empty folder, with `new_sentences` after the others. Nothing is retrained."""
        with building(Path(folder)) as temporary:
            self._write(new_sentences, temporary, track, isinstance(self._vectors, ClusteredVectors))
        return self.load(folder)

    def of_corpus(self, sentences: Sentences, folder: str | os.PathLike[str]) -> "SentenceSpace":
        """A space of `sentences` alone under this one's encoder, in a new or empty folder."""
        return self.emptied().extended(sentences, folder)

    def emptied(self) -> "SentenceSpace":
        """The encoder without any sentence, to be given others."""
        return replace(self, _vectors=None, _size=0)

    def in_memory(self, new_sentences: Sentences) -> "SentenceSpace":
        """As `extended`, for a small space: nothing is stored, and the encoder gains no terms."""
        encoder = self.encoder
        vectors: InvertedIndex | DenseVectors | ClusteredVectors
        if isinstance(encoder, Tfidf):
            vectors = InvertedIndex.of([encoder.encode(new_sentences)], len(encoder.vocabulary), self._vectors)
        elif isinstance(self._vectors, ClusteredVectors):
            vectors = ClusteredVectors.of([self._encode_dense(new_sentences)], self._vectors, self.report["seed"])
        else:
            vectors = DenseVectors.of(self._encode_dense(new_sentences), self._vectors)
        return replace(self, _vectors=vectors, _size=len(self) + len(new_sentences))

    def _encode_dense(self, sentences: Sentences) -> Any:
        encoder = self.encoder
        return encoder.encode_corpus(sentences) if isinstance(encoder, Transformer) else encoder.encode(sentences)

    def _write(self, added: Sentences, folder: Path, track: Track, clustered: bool) -> None:
        """Store this space in `folder`, with the sentences `added` after those that it has."""
        encoder = self.encoder
        size = len(self) + len(added)
        starts = track(range(0, len(added), _CORPUS_BLOCK), f"Encoding sentences ({self.kind})")
        blocks = (added[start : start + _CORPUS_BLOCK] for start in starts)
        if isinstance(encoder, Tfidf):
            if len(self) and not self.report["paper"]:
                encoder = encoder.with_terms_of(added)
            InvertedIndex.of(map(encoder.encode, blocks), len(encoder.vocabulary), self._vectors).save(folder)
        elif clustered:
            ClusteredVectors.of(map(self._encode_dense, blocks), self._vectors, self.report["seed"]).save(folder)
        else:
            DenseVectors.write(folder, map(self._encode_dense, blocks), size, self._vectors)
        if isinstance(encoder, Tfidf | Lsi | Autoencoder):
            encoder = replace(encoder, vocabulary=encoder.vocabulary.with_words_of(added))
        encoder.save(folder)
        write_json(folder / _MANIFEST, kind=self.kind, size=size, sharpness=self.sharpness, report=self.report)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "SentenceSpace":
        """Memory-map a stored space. Only `st:NAME` then imports more than numpy and two small libraries."""
        folder = Path(folder)
        stored = read_json(folder / _MANIFEST)
        kind, size = stored["kind"], stored["size"]
        try:
            family, _ = _parse_kind(str(kind))
        except ContextError:
            raise damaged(folder / _MANIFEST, f"unknown kind {kind!r}") from None
        encoder = _FAMILIES[family].encoder.load(folder)
        vectors: InvertedIndex | DenseVectors | ClusteredVectors
        if isinstance(encoder, Tfidf):
            vectors = InvertedIndex.load(folder, size, len(encoder.vocabulary))
        elif (folder / CENTRES_FILE).exists():
            vectors = ClusteredVectors.load(folder, size)
        else:
            vectors = DenseVectors.load(folder, size)
        return cls(kind, stored["sharpness"], stored["report"], encoder, vectors, size)

    def similarities(self, sentences: Sentences) -> np.ndarray:
        """float32[len(sentences), len(self)] of cosines. A row has the same bits in any batch."""
        if len(sentences) == 0:
            return np.zeros((0, len(self)), np.float32)
        return self._vectors.cosines(self.encoder.encode(sentences))

    def similarities_of(self, sentences: Sentences) -> Sequence[Similarities]:
        """The rows of `similarities`. A clustered space computes of them only what is asked for."""
        if isinstance(self._vectors, ClusteredVectors) and len(sentences):
            return self._vectors.rows(np.asarray(self.encoder.encode(sentences)))
        return list(map(SimilarityRow, self.similarities(sentences)))

    def similarity_blocks(self, sentences: Iterable[Sequence[str]]) -> Iterator[np.ndarray]:
        """The rows of `similarities`, up to 32 at a time, reading `sentences` only as needed."""
        remaining = iter(sentences)
        while block := list(islice(remaining, _QUERY_BLOCK)):
            yield self.similarities(block)

    def write_similarities(self, sentences: Sentences, path: Path, *, track: Track = untracked) -> None:
        """Write `similarities` as a .npy file, holding only one block of rows in memory."""
        write_rows(path, self.similarity_blocks(track(sentences, "Computing cosines")), len(sentences))

    def nearest(self, sentences: Iterable[Sequence[str]], k: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each sentence, the ids and cosines of its `k` nearest training sentences, best first."""
        remaining = iter(sentences)
        while block := list(islice(remaining, _QUERY_BLOCK)):
            yield from (row.nearest(k) for row in self.similarities_of(block))
