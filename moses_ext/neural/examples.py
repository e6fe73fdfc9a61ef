"""The translations of a sentence's nearest training sentences, as a network reads them (Bulté and Tezcan 2019)."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from moses_ext.native._core import ExampleCorpus
from moses_ext.neural.corpus import Corpus, Integers
from moses_ext.neural.subwords import END

HISTORY = 3  # How many of the pieces before an example's piece are compared with the translation so far.
KINDS = 17
_NEIGHBOURS = 6
_PIECES_PER_SOURCE_PIECE = 4
_MOST_PIECES = 400
_COLUMNS = 5 + HISTORY
# Every sentence has this piece, so that attention has somewhere to go when no example helps.
_BLANK = np.array([[END, -1, KINDS - 1, 0, 1, *[-1] * HISTORY]])


class Excerpts(NamedTuple):
    """For each sentence of a batch, E pieces of its examples. `native/examples/excerpts.h` defines the numbers."""

    pieces: Tensor  # [batch, E]
    origins: Tensor  # [batch, E]
    kinds: Tensor  # [batch, E]
    closeness: Tensor  # [batch, E, 2]: the neighbour's similarity, and 1 over its rank
    before: Tensor  # [batch, E, HISTORY]
    padding: Tensor  # [batch, E], 0 or minus infinity

    @classmethod
    def stacked(cls, sentences: Sequence[NDArray[Any]]) -> "Excerpts":
        lengths = torch.tensor([1 + len(rows) for rows in sentences])
        table = np.tile(_BLANK, (len(sentences), int(lengths.max()), 1))
        for filled, rows in zip(table, sentences, strict=True):
            filled[1 : 1 + len(rows)] = rows
        numbers = torch.from_numpy(table)
        pieces, origins, kinds, thousandths, ranks = numbers[..., :-HISTORY].unbind(2)
        closeness = torch.stack([thousandths / 1000, 1 / ranks], dim=2)
        padding = (torch.arange(table.shape[1]) < lengths[:, None]).float().log()
        return cls(pieces, origins, kinds, closeness, numbers[..., -HISTORY:], padding)

    def to(self, device: torch.device) -> "Excerpts":
        return Excerpts(*(part.to(device) for part in self))


class Examples:
    """A model's own copy of its corpus. With `backwards`, translations are read from their ends."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]], backwards: bool) -> None:
        self.arrays, self._backwards = arrays, backwards
        pieces = {side: arrays[side].astype(np.int32) for side in ("source", "target")}
        self._corpus = ExampleCorpus({**arrays, **pieces})
        self._source, self._starts = pieces["source"], arrays["source_starts"]
        self._own_neighbours: dict[int, bytes] = {}
        self._original: Examples | None = None

    @classmethod
    def of(cls, corpus: Corpus, size: int) -> "Examples":
        """`size` is the number of distinct pieces."""
        source, target = corpus.source, corpus.target
        rows = np.repeat(np.arange(len(source.lengths)), np.diff(corpus.link_starts))
        firsts = np.column_stack([source.starts[rows], target.starts[rows]])
        narrowest = np.int16 if size <= np.iinfo(np.int16).max else np.int32
        arrays = {
            "source": source.pieces.astype(narrowest),
            "source_starts": source.starts,
            "target": target.pieces.astype(narrowest),
            "target_starts": target.starts,
            "links": np.minimum(corpus.links - firsts, np.iinfo(np.int16).max).astype(np.int16),
            "link_starts": corpus.link_starts,
        }
        return cls(arrays, target.backwards)

    @classmethod
    def checked(cls, arrays: Mapping[str, NDArray[Any]], size: int, backwards: bool) -> "Examples":
        """From stored arrays. Native code trusts them, so any that point outside another raise ValueError."""
        pairs = len(arrays["link_starts"]) - 1
        for name, starts_name in (("source", "source_starts"), ("target", "target_starts"), ("links", "link_starts")):
            starts = arrays[starts_name]
            if len(starts) != pairs + 1 or starts[0] or starts[-1] != len(arrays[name]) or (np.diff(starts) < 0).any():
                raise ValueError(f"{starts_name} do not fit")
        for column, side in enumerate(("source", "target")):
            lengths = np.repeat(np.diff(arrays[f"{side}_starts"]), np.diff(arrays["link_starts"]))
            if not (_are_below(arrays[side], size) and _are_below(arrays["links"][:, column], lengths)):
                raise ValueError(f"the {side} side is out of range")
        return cls(arrays, backwards)

    def recut(self, corpus: Corpus, size: int) -> "Examples":
        """For the same pairs in other pieces. Each keeps its neighbours."""
        examples = Examples.of(corpus, size)
        examples._original = self
        return examples

    def for_new_text(self, sources: Sequence[Sequence[int]]) -> Excerpts:
        return Excerpts.stacked(list(map(self._rows_of_new, sources)))

    def pieces_for(self, source: Sequence[int]) -> NDArray[np.int32]:
        """One sentence's excerpts, as the native code takes them."""
        return np.concatenate([_BLANK, self._rows_of_new(source)], dtype=np.int32)

    def _rows_of_new(self, source: Sequence[int]) -> NDArray[np.int32]:
        given = np.array(source, np.int32)
        return self._rows(given, self._corpus.nearest(given, _NEIGHBOURS, False))

    def for_training(self, rows: Integers) -> Excerpts:
        """For pairs of the corpus. None sees itself or another pair with its source, or the network would only copy."""
        neighbours_of = (self._original or self)._neighbours_of
        return Excerpts.stacked([self._rows(self._source_of(row), neighbours_of(row)) for row in rows.tolist()])

    def _source_of(self, row: int) -> NDArray[np.int32]:
        return self._source[self._starts[row] : self._starts[row + 1]]

    def _neighbours_of(self, row: int) -> NDArray[np.int32]:
        if row not in self._own_neighbours:
            self._own_neighbours[row] = self._corpus.nearest(self._source_of(row), _NEIGHBOURS, True).tobytes()
        return np.frombuffer(self._own_neighbours[row], np.int32)

    def _rows(self, source: NDArray[np.int32], neighbours: NDArray[np.int32]) -> NDArray[np.int32]:
        most = min(_PIECES_PER_SOURCE_PIECE * (len(source) + 3), _MOST_PIECES)
        return self._corpus.excerpts(source, neighbours, self._backwards, most).reshape(-1, _COLUMNS)


def _are_below(values: NDArray[Any], limit: int | Integers) -> bool:
    return bool(((values >= 0) & (values < limit)).all())
