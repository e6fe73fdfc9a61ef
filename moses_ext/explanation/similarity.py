"""`similar`: steps 1 and 2 of Costa-jussà et al. 2014, the cosines between sentences and the training corpus."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.lib.format import write_array_header_1_0
from numpy.typing import NDArray

from moses_ext.errors import InputError
from moses_ext.memory.matches import match_rate, shared_places
from moses_ext.model.opening import Model
from moses_ext.text.corpora.pairs import on_one_line
from moses_ext.translation.words import written_pair
from moses_ext.util.files import StrPath, check_output, replacing
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import track
from sentctx import nearest

_BLOCK = 32


@dataclass(frozen=True)
class TrainingPair:
    """A pair as it was written. An attached system and a model of format 1 keep only its tokens."""

    number: int
    """Counted from 1 among the pairs that cleaning kept."""
    source: str
    target: str
    cosine: float | None = None
    source_marks: tuple[tuple[int, int], ...] = ()
    """In an explanation: the ranges of characters that the phrase pair came from."""
    target_marks: tuple[tuple[int, int], ...] = ()
    origin: str = ""
    """Its file and line, if the model has them on record."""
    match: float | None = None
    """From `similar`: 1 less the characters in which its source differs from the sentence, over the longer one's."""


def similar(
    model: StrPath, sentences: Iterable[str], top: int = 5, *, context: str | None = None, name: str = "the input"
) -> Iterator[list[TrainingPair]]:
    """For each sentence, its `top` nearest training pairs, best first; none if the encoder knows none of its words.

    `context` picks one of the model's encoders; the default is its first.
    """
    if top < 1:
        raise InputError(f"Cannot list the {top} nearest sentences. Ask for 1 or more.")
    lines = [sentences] if isinstance(sentences, str) else sentences
    return similar_pairs(Model(model), lines, top, context, name)


def similar_pairs(
    model: Model, lines: Iterable[str], top: int, context: str | None, name: str
) -> Iterator[list[TrainingPair]]:
    """`similar`, for a model that is open already."""
    space = _space(model, context)
    return (
        pairs for block in blocks(enumerate(lines, 1), _BLOCK) for pairs in _similar(model, space, block, top, name)
    )


def _similar(
    model: Model, space: int, block: Sequence[tuple[int, str]], top: int, name: str
) -> Iterator[list[TrainingPair]]:
    sentences = [model.read(line, name, number, whole=True).tokens for number, line in block]
    for (_, line), cosines in zip(block, model.pairs.similarities(space, sentences), strict=True):
        yield [replace(pair, match=match_rate(line, pair.source)) for pair in nearest_pairs(model, cosines, top)]


def write_similarity_matrix(model: Model, sentences: Sequence[str], out: Path, context: str | None, name: str) -> Path:
    """Write float32[sentences, training pairs] as a .npy file, holding only one block of rows in memory.

    Returns the path of a TSV file beside it, with the training pair of each column.
    """
    space, legend = _space(model, context), out.with_name(f"{out.name}.columns.tsv")
    if not sentences:
        raise InputError(f"There are no sentences in {name}.")
    check_output(out)
    tokens = list(_tokenised(model, sentences, name))
    with replacing(out) as matrix, replacing(legend) as columns:
        with matrix.open("wb") as array:
            shape = len(tokens), len(model.pairs)
            write_array_header_1_0(array, {"descr": "<f4", "fortran_order": False, "shape": shape})
            for block in blocks(track(tokens, "Computing cosines"), _BLOCK):
                array.write(model.pairs.similarities(space, block).astype("<f4").tobytes())
        with columns.open("w", encoding="utf-8", newline="\n") as file:
            for row in track(range(len(model.pairs)), "Listing the columns"):
                file.write("\t".join(map(on_one_line, written_pair(model, row))) + "\n")
    return legend


def nearest_pairs(model: Model, cosines: NDArray[np.float32], top: int) -> list[TrainingPair]:
    rows = nearest(cosines, top).tolist() if cosines.any() else []
    return [training_pair(model, row, float(cosines[row])) for row in rows]


def training_pair(
    model: Model, row: int, cosine: float | None = None, marked: tuple[Collection[int], Collection[int]] = ((), ())
) -> TrainingPair:
    """`marked` holds positions of words in the source and in the target."""
    source, target = map(on_one_line, written_pair(model, row))
    pair = TrainingPair(row + 1, source, target, cosine, origin=str(model.pairs.origin(row)))
    if not any(marked):
        return pair
    source_words, target_words = _words(model, row)
    source_marks, target_marks = _ranges(source, source_words, marked[0]), _ranges(target, target_words, marked[1])
    return replace(pair, source_marks=source_marks, target_marks=target_marks)


def _words(model: Model, row: int) -> tuple[Sequence[str], Sequence[str]]:
    """Each token of a training pair, as its text spells it."""
    if written := model.pairs.written(row):
        pair = model.reading_rules.scanners.scan(written)
        return pair.source.words, pair.target.words
    source, target, _ = model.pairs[row]
    return model.codec.readable(source, is_source=True), model.codec.readable(target, is_source=False)


def _ranges(text: str, words: Sequence[str], marked: Collection[int]) -> tuple[tuple[int, int], ...]:
    """Tags, entities and accelerators make the text differ from its words, so the two are aligned by their letters."""
    places = shared_places("".join(words), text)
    ranges: list[tuple[int, int]] = []
    for position, end in enumerate(accumulate(map(len, words))):
        letters = [places[at] for at in range(end - len(words[position].lstrip(" ")), end) if at in places]
        if position not in marked or not letters:
            continue
        start = letters[0]
        if ranges and position - 1 in marked:  # it goes on from the word before
            start, _ = ranges.pop()
        ranges.append((start, letters[-1] + 1))
    return tuple(ranges)


def _space(model: Model, context: str | None) -> int:
    kinds = model.manifest.context
    if not kinds:
        raise InputError(f"{model.folder} has no sentence vectors. Train it with --context lsi, dae or tfidf.")
    wanted, known = (context or kinds[0]).strip().lower(), [kind.lower() for kind in kinds]
    if wanted not in known:
        raise InputError(f"{model.folder} has no encoder {context!r}. It has {', '.join(kinds)}.")
    return known.index(wanted)


def _tokenised(model: Model, lines: Iterable[str], name: str) -> Iterator[Sequence[str]]:
    for number, line in enumerate(lines, 1):
        yield model.read(line, name, number, whole=True).tokens
