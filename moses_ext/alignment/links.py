"""Word alignments: the arrays that hold them, the user's file, and aligning a corpus."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from moses_ext.errors import InputError
from moses_ext.text.reading import check_counts, iter_lines
from moses_ext.util.progress import log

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
        return _joined([(part.links, np.diff(part.starts)) for part in parts])

    @classmethod
    def of(cls, pairs: Iterable[Iterable[Sequence[int]]]) -> "Alignment":
        """From each pair's links, in any order."""
        rows = [sorted(set(map(tuple, links))) for links in pairs]
        links = np.array([link for row in rows for link in row], np.uint8).reshape(-1, 2)
        return cls(links, _starts(np.array(list(map(len, rows)), np.int64)))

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
        picked = np.asarray(rows) if np.size(rows) else np.empty(0, np.int64)
        counts = np.diff(self.starts)[picked]
        starts = _starts(counts)
        shift = np.repeat(self.starts[:-1][picked] - starts[:-1], counts)
        return Alignment(self.links[np.arange(starts[-1]) + shift], starts)

    def reversed(self) -> "Alignment":
        """From target to source."""
        rows = np.repeat(np.arange(len(self)), np.diff(self.starts))
        order = np.lexsort((self.links[:, 0], self.links[:, 1], rows))
        return Alignment(self.links[:, ::-1][order], self.starts)

    def with_rows(self, changed: Mapping[int, Iterable[Sequence[int]]]) -> "Alignment":
        """With other links, in any order, for some of the pairs."""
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
    return _joined(blocks)


def usable_method(method: str) -> str:
    """`method`, or what takes its place in this installation."""
    from moses_ext.alignment.aligners import has_thot

    if method not in METHODS:
        raise InputError(f"There is no aligner {method!r}. Choose from: {', '.join(METHODS)}.")
    if method == "eflomal" and not has_thot():
        log.warning("eflomal needs sil-thot, which is not installed, so the rougher fast_align aligns the words.")
        return "fast_align"
    return method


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
    from moses_ext.alignment.aligners import symmetrised_links

    method = usable_method(method)
    check_counts({"the source": len(source), "the target": len(target)})
    _check_lengths(max((len(sentence) for side in (source, target) for sentence in side), default=0))
    rows = [row for row in range(len(source)) if source[row] and target[row]]
    counts = np.zeros(len(source), np.int64)
    links = bytearray()
    aligned = symmetrised_links([source[row] for row in rows], [target[row] for row in rows], method, threads, seed)
    for row, pair_links in zip(rows, aligned, strict=True):
        if len(source[row]) == len(target[row]) == 1:
            pair_links = np.zeros_like(pair_links, shape=(1, 2))  # the sampler may leave a glossary's entry unlinked
        counts[row] = len(pair_links)
        links += pair_links.astype(np.uint8).tobytes()
    return Alignment(np.frombuffer(links, np.uint8).reshape(-1, 2), _starts(counts))


def _read_block(
    lines: list[str], lengths: NDArray[np.int64], kept: NDArray[np.bool_], path: Path, first_line: int
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The kept lines' links, and their number for each."""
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
    # One number for each (row, source, target) sorts the links and drops repeats in one step.
    keys = np.unique((rows << 16 | links[:, 0] << 8 | links[:, 1])[kept[rows]])
    positions = np.column_stack([keys >> 8 & 255, keys & 255]).astype(np.uint8)
    return positions, np.bincount(keys >> 16, minlength=len(lines))[kept]


def _check_lengths(longest: int) -> None:
    if longest > MAX_ALIGNED_TOKENS:
        raise InputError(
            f"A sentence has {longest} words, and an aligned one may have {MAX_ALIGNED_TOKENS}. Clean the corpus first."
        )


def _joined(blocks: list[tuple[NDArray[np.uint8], NDArray[np.int64]]]) -> Alignment:
    if not blocks:
        return Alignment.without_links(0)
    links, counts = zip(*blocks, strict=True)
    return Alignment(np.concatenate(links), _starts(np.concatenate(counts)))


def _starts(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)
