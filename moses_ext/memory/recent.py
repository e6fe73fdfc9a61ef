"""The pairs that were added since the last merge, with a small index of their own beside the model's large one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from moses_ext.alignment.links import Alignment
from moses_ext.index.building import index_beside
from moses_ext.index.lookup import CorpusIndex
from moses_ext.memory.entries import Entry
from moses_ext.memory.journal import Addition
from moses_ext.memory.templates import template_key
from moses_ext.text.numbered import NumberedText
from sentctx import SentenceSpace, Similarities


@dataclass(frozen=True, eq=False)
class Recent:
    """It never changes. The rows of its `pairs` count on from those of the large index."""

    additions: Sequence[Addition] = ()
    pairs: Sequence[Addition] = ()
    """Those that are fit to train on."""
    index: CorpusIndex | None = None
    spaces: Sequence[SentenceSpace] = ()
    _entries: dict[int, list[Entry]] = field(default_factory=dict)

    def followed_by(self, more: Sequence[Addition], large: CorpusIndex, spaces: Sequence[SentenceSpace]) -> "Recent":
        entries = dict(self._entries)
        for addition in more:
            for entry in addition.entries:
                key = template_key(entry.wording.source)
                entries[key] = [*entries.get(key, ()), entry]
        new_pairs = [addition for addition in more if addition.source]
        pairs, index, own_spaces = [*self.pairs, *new_pairs], self.index, self.spaces
        if new_pairs:
            source = NumberedText.of(pair.source for pair in pairs)
            target = NumberedText.of(pair.target for pair in pairs)
            links = Alignment.of(pair.links for pair in new_pairs)
            index = index_beside(large, source, target, Alignment.joined([index.alignment, links]) if index else links)
            sentences = [pair.source for pair in new_pairs]
            own_spaces = [space.in_memory(sentences) for space in own_spaces or map(SentenceSpace.emptied, spaces)]
        return Recent([*self.additions, *more], pairs, index, own_spaces, entries)

    def entries_with_key(self, key: int) -> Sequence[Entry]:
        return self._entries.get(key, ())

    def similarities(
        self, spaces: Sequence[SentenceSpace], number: int, sentences: Sequence[Sequence[str]]
    ) -> NDArray[np.float32]:
        """[sentences, rows]: the cosines with the sentences of one of the model's `spaces`, and then with these."""
        cosines = spaces[number].similarities(sentences)
        return np.hstack([cosines, self.spaces[number].similarities(sentences)]) if self.pairs else cosines

    def similarities_of(
        self, spaces: Sequence[SentenceSpace], number: int, sentences: Sequence[Sequence[str]]
    ) -> Sequence[Similarities]:
        """The rows of `similarities`, as far as they are asked for."""
        rows = spaces[number].similarities_of(sentences)
        if not self.pairs:
            return rows
        own_rows = self.spaces[number].similarities_of(sentences)
        return [_Joined(row, len(spaces[number]), own) for row, own in zip(rows, own_rows, strict=True)]

    @cached_property
    def source_words(self) -> frozenset[str]:
        return frozenset(self.index.source.words if self.index else ())


@dataclass(frozen=True)
class _Joined:
    """The sentences of `second` count on from the `size` of `first`."""

    first: Similarities
    size: int
    second: Similarities

    def take(self, ids: NDArray[np.uint32]) -> NDArray[np.float32]:
        cosines, is_first = np.empty(len(ids), np.float32), ids < self.size
        cosines[is_first] = self.first.take(ids[is_first])
        cosines[~is_first] = self.second.take(ids[~is_first] - self.size)
        return cosines

    def nearest(self, k: int) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        (ids, cosines), (more_ids, more_cosines) = self.first.nearest(k), self.second.nearest(k)
        ids, cosines = np.append(ids, more_ids + self.size), np.append(cosines, more_cosines)
        best = np.argsort(-cosines, kind="stable")[:k]
        return ids[best], cosines[best]


@dataclass(eq=False)
class Additions:
    """All who read a model share this. A server replaces `recent` by a longer one, and nobody else does."""

    recent: Recent = field(default_factory=Recent)
