"""Word alignments: the arrays that hold them, the user's file, and aligning a corpus."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.alignment.aligners import symmetrised_links
from moses_ext.errors import InputError
from moses_ext.text.numbered import NumberedText
from moses_ext.text.reading import check_counts, iter_lines
from moses_ext.util.ragged import Integers, starts_of, take_rows, view_rows

MAX_ALIGNED_TOKENS = 255
METHODS = ("eflomal", "fast_align")
_BLOCK_LINES = 50_000
_LINKS = re.compile(r"\s*+(?:[0-9]{1,9}-[0-9]{1,9}(?:\s++|$))*+", re.ASCII)


@dataclass(frozen=True, eq=False)
class Alignment:
    """Pair `i` has `links[starts[i]:starts[i + 1]]`: distinct, sorted rows of (source, target) position."""

    links: NDArray[np.uint8]
    starts: NDArray[np.int64]

    @classmethod
    def joined(cls, parts: Sequence["Alignment"]) -> "Alignment":
        """The pairs of `parts`, one after another."""
        if not parts:
            return cls.without_links(0)
        counts = np.concatenate([np.diff(part.starts) for part in parts])
        return cls(np.concatenate([part.links for part in parts]), starts_of(counts))

    @classmethod
    def of(cls, pairs: Iterable[Iterable[Sequence[int]]]) -> "Alignment":
        """From each pair's links, in any order."""
        rows = [sorted(set(map(tuple, links))) for links in pairs]
        links = np.array([link for row in rows for link in row], np.uint8).reshape(-1, 2)
        return cls(links, starts_of(np.array(list(map(len, rows)), np.int64)))

    @classmethod
    def of_rows(cls, rows: Integers, links: NDArray[np.integer], pairs: int) -> "Alignment":
        """From links in any order, with the pair that each belongs to."""
        # One number for each (row, source, target) sorts the links and drops repeats in one step.
        keys = np.sort(rows << 16 | links[:, 0].astype(np.int64) << 8 | links[:, 1])
        keys = keys[np.diff(keys, prepend=-1) != 0]
        positions = np.column_stack([keys >> 8 & 255, keys & 255]).astype(np.uint8)
        return cls(positions, starts_of(np.bincount(keys >> 16, minlength=pairs)))

    @classmethod
    def without_links(cls, pairs: int) -> "Alignment":
        return cls(np.empty((0, 2), np.uint8), np.zeros(pairs + 1, np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> NDArray[np.uint8]:
        starts, ends = self.starts[:-1], self.starts[1:]
        return self.links[starts[row] : ends[row]]

    def select(self, rows: ArrayLike) -> "Alignment":
        """The pairs that `rows`, indices or a mask, picks."""
        return Alignment(*take_rows(self.links, self.starts, rows))

    def block(self, rows: slice) -> "Alignment":
        """A view of adjacent pairs."""
        return Alignment(*view_rows(self.links, self.starts, rows))

    def places(self, column: int, sentence_starts: Integers) -> Integers:
        """Where each link's source word (0) or target word (1) stands among all the tokens of its side."""
        return np.repeat(sentence_starts[:-1], np.diff(self.starts)) + self.links[:, column]

    def places_in_block(self, column: int, sentence_starts: Integers, rows: slice) -> Integers:
        """As `places`, for the links of some adjacent pairs."""
        return self.block(rows).places(column, sentence_starts[rows.start : rows.stop + 1])

    def reversed(self) -> "Alignment":
        """From target to source."""
        rows = np.repeat(np.arange(len(self)), np.diff(self.starts))
        order = np.lexsort((self.links[:, 0], self.links[:, 1], rows))
        return Alignment(self.links[:, ::-1][order], self.starts)

    def with_rows(self, changed: Mapping[int, Iterable[Sequence[int]]]) -> "Alignment":
        """With other links, in any order, for some of the pairs."""
        if not changed:
            return self
        order = np.arange(len(self))
        order[list(changed)] = len(self) + np.arange(len(changed))
        return Alignment.joined([self, Alignment.of(changed.values())]).select(order)


def read_alignment(
    path: Path, source_lengths: ArrayLike, target_lengths: ArrayLike, keep: ArrayLike | None = None
) -> Alignment:
    """Read a line of `source-target` links, counted from 0, for each pair of the given lengths.

    The lengths are those of every pair before cleaning. The result has the rows that the mask `keep` picks.
    """
    lengths = np.column_stack([source_lengths, target_lengths]).astype(np.int64)
    kept = np.ones(len(lengths), bool) if keep is None else np.asarray(keep, bool)
    _check_lengths(int(lengths[kept].max(initial=0)))
    numbered = enumerate(iter_lines(path))
    lines = (line for row, line in numbered if row < len(lengths) or line.strip())  # editors leave blank ends
    done = 0
    blocks = []
    try:
        while block := list(islice(lines, _BLOCK_LINES)):
            first = done
            done += len(block)
            if done <= len(lengths):
                blocks.append(_read_block(block, lengths[first:done], kept[first:done], path, first + 1))
    except InputError:
        # A missing or extra line shifts all later links out of range, and is the cause to name.
        if done > len(blocks) * _BLOCK_LINES:
            check_counts({str(path): done + sum(1 for _ in lines), "the corpus": len(lengths)})
        raise
    check_counts({str(path): done, "the corpus": len(lengths)})
    return Alignment.joined(blocks)


def align(
    source: Sequence[Sequence[str]],
    target: Sequence[Sequence[str]],
    *,
    method: str = "eflomal",
    threads: int | None = None,
    seed: int = 0,
) -> Alignment:
    """The links of each pair of token lists, aligned both ways and merged by grow-diag-final-and.

    A pair with an empty side has no links. The result does not depend on `threads`.
    """
    if method not in METHODS:
        raise InputError(f"There is no aligner {method!r}. Choose from: {', '.join(METHODS)}.")
    check_counts({"the source": len(source), "the target": len(target)})
    sides = NumberedText.of(source), NumberedText.of(target)
    lengths = np.stack([side.lengths for side in sides])
    _check_lengths(int(lengths.max(initial=0)))
    has_words = lengths.all(axis=0)
    if not has_words.any():
        return Alignment.without_links(len(source))
    links, starts = symmetrised_links(sides[0].select(has_words), sides[1].select(has_words), method, threads, seed)
    counts = np.zeros(len(source), np.int64)
    counts[has_words] = np.diff(starts)
    # The sampler may leave a glossary's entry unlinked.
    unlinked_words = np.flatnonzero((lengths == 1).all(axis=0) & (counts == 0))
    return Alignment(links, starts_of(counts)).with_rows({row: [(0, 0)] for row in unlinked_words.tolist()})


def _read_block(
    lines: list[str], lengths: NDArray[np.int64], kept: NDArray[np.bool_], path: Path, first_line: int
) -> Alignment:
    """The kept lines' links."""
    for number, line in enumerate(lines, first_line):
        if not _LINKS.fullmatch(line):
            raise InputError(f"{path}, line {number}: {line[:40]!r} is not a list of word links such as '0-0 1-2'.")
    rows = np.repeat(np.arange(len(lines)), [line.count("-") for line in lines])
    links = np.fromstring(" ".join(lines).replace("-", " ").strip(), np.int64, sep=" ").reshape(-1, 2)
    outside = np.flatnonzero((links >= lengths[rows]).any(axis=1))
    if len(outside):
        source, target = links[outside[0]]
        row = rows[outside[0]]
        raise InputError(
            f"{path}, line {first_line + row}: the link {source}-{target} is outside a pair of "
            f"{lengths[row, 0]} and {lengths[row, 1]} words. Links are source-target, count from 0, and "
            "refer to the tokens used here: if the text is tokenised already, give --tokenized."
        )
    return Alignment.of_rows(rows[kept[rows]], links[kept[rows]], len(lines)).select(kept)


def _check_lengths(longest: int) -> None:
    if longest > MAX_ALIGNED_TOKENS:
        raise InputError(
            f"A sentence has {longest} words, and an aligned one may have {MAX_ALIGNED_TOKENS}. Clean the corpus first."
        )
