"""`similar`: steps 1 and 2 of Costa-jussà et al. 2014, the cosines between sentences and the training corpus."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from moses_ext.errors import InputError
from moses_ext.model.opening import Model
from moses_ext.text.learned.lines import lowercased
from moses_ext.util.files import StrPath, check_output, replacing
from moses_ext.util.progress import track
from sentctx import SentenceSpace, nearest


@dataclass(frozen=True)
class TrainingPair:
    """A pair as the model keeps it: lowercased, unless the model was trained on tokenised text."""

    number: int
    """Counted from 1 among the pairs that cleaning kept."""
    source: str
    target: str
    cosine: float | None = None
    source_marks: tuple[tuple[int, int], ...] = ()
    """In an explanation: the ranges of characters that the phrase pair came from."""
    target_marks: tuple[tuple[int, int], ...] = ()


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
    blocks = _space(model, context).similarity_blocks(_tokenised(model, lines, name))
    return (nearest_pairs(model, row, top) for block in blocks for row in block)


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
        space.write_similarities(tokens, matrix, track=track)
        with columns.open("w", encoding="utf-8", newline="\n") as file:
            for row in track(range(len(space)), "Listing the columns"):
                pair = training_pair(model, row)
                file.write(f"{pair.source}\t{pair.target}\n")
    return legend


def nearest_pairs(model: Model, cosines: NDArray[np.float32], top: int) -> list[TrainingPair]:
    rows = nearest(cosines, top).tolist() if cosines.any() else []
    return [training_pair(model, row, float(cosines[row])) for row in rows]


def training_pair(
    model: Model, row: int, cosine: float | None = None, marked: tuple[Collection[int], Collection[int]] = ((), ())
) -> TrainingPair:
    """`marked` holds positions of words in the source and in the target."""
    source, target = _pieces(model, row)
    marks = _ranges(source, marked[0]), _ranges(target, marked[1])
    return TrainingPair(row + 1, "".join(source), "".join(target), cosine, *marks)


def _pieces(model: Model, row: int) -> tuple[list[str], list[str]]:
    """Each token of a training pair with the space before it. A class token shows what it stands for."""
    if model.segments:
        pair = model.reading_rules.scanners.scan(model.segments[row])
        return lowercased(pair.source), lowercased(pair.target)
    source, target = model.index.source[row], model.index.target[row]
    return model.codec.readable(source, is_source=True), model.codec.readable(target, is_source=False)


def _ranges(pieces: Sequence[str], marked: Collection[int]) -> tuple[tuple[int, int], ...]:
    ranges: list[tuple[int, int]] = []
    for position, end in enumerate(accumulate(map(len, pieces))):
        if position not in marked:
            continue
        start = end - len(pieces[position].lstrip(" "))
        if position - 1 in marked:  # it goes on from the word before
            start, _ = ranges.pop()
        ranges.append((start, end))
    return tuple(ranges)


def _space(model: Model, context: str | None) -> SentenceSpace:
    kinds = model.manifest.context
    if not kinds:
        raise InputError(f"{model.folder} has no sentence vectors. Train it with --context lsi, dae or tfidf.")
    wanted, known = (context or kinds[0]).strip().lower(), [kind.lower() for kind in kinds]
    if wanted not in known:
        raise InputError(f"{model.folder} has no encoder {context!r}. It has {', '.join(kinds)}.")
    return model.spaces[known.index(wanted)]


def _tokenised(model: Model, lines: Iterable[str], name: str) -> Iterator[Sequence[str]]:
    for number, line in enumerate(lines, 1):
        yield model.read(line, name, number, whole=True).tokens
