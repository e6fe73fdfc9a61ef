"""`translate`: raw lines in, detokenised and cased lines out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count, islice
from typing import Any

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.model.opening import Model
from moses_ext.text.codec import Source
from moses_ext.translation.choice import Choice, Selection, make_choice, select_best
from moses_ext.translation.engine import Engine
from moses_ext.translation.features import NbestFeature
from moses_ext.translation.marked import pieces_of, read_line
from moses_ext.translation.remote import map_blocks
from moses_ext.translation.result import Result, result_of
from moses_ext.translation.runners_up import runners_up
from moses_ext.translation.words import reporting_unknown_words, source_words, unknown_positions
from moses_ext.util.files import StrPath
from moses_ext.util.parallel import PAUSE, blocks, blocks_between_pauses, is_at_hand
from moses_ext.util.progress import log

NumberedLine = tuple[int, str]


class Translator:
    """Translates with the search settings, list size and MBR choice that the model was tuned with, unless told.

    Without `rerank`, the linear search weights decide alone, as they would in a stock Moses. It keeps the model
    that it opened, whatever a command does to the folder afterwards.
    """

    def __init__(
        self,
        model: StrPath,
        options: DecoderOptions | None = None,
        *,
        nbest: int | None = None,
        mbr: bool | None = None,
        rerank: bool = True,
        features: Sequence[NbestFeature] = (),
    ) -> None:
        self._engine = Engine(Model(model), options or DecoderOptions(), features)
        self._choice = replace(make_choice(self._engine, nbest, mbr, rerank), text_only=True)

    def translate(self, lines: Iterable[str], name: str = "the input", *, read_ahead: bool = False) -> Iterator[str]:
        """One line out for each line in. `lines` is read on the calling thread, and a string is one line.

        With the embedded decoder each comes without waiting for later input. A generator or a pipe might wait, so
        its lines are translated one by one, unless `read_ahead` allows blocks on all threads, as a list or file gets.
        """
        if isinstance(lines, str):
            lines = [lines]
        engine = self._engine
        if engine.embedded and not (read_ahead or engine.options.scheduler or is_at_hand(lines)):
            lines = chain.from_iterable((line, PAUSE) for line in lines)
        results = reporting_unknown_words(translate_lines(engine, self._choice, lines, name))
        return (result.text for result in results)


def translate(model: StrPath, lines: Iterable[str], options: DecoderOptions | None = None) -> list[str]:
    return list(Translator(model, options).translate(lines, read_ahead=True))


def translate_lines(engine: Engine, choice: Choice, lines: Iterable[str], name: str) -> Iterator[Result]:
    """A result for each line. At a PAUSE among them, the embedded decoder first finishes the lines before it."""
    numbered = _numbered(lines, name)
    if engine.embedded:
        line_blocks = blocks_between_pauses(numbered, engine.block_size)
    else:
        line_blocks = blocks((line for line in numbered if line is not PAUSE), engine.block_size)
    in_training = 0
    for results in map_blocks(engine, partial(_translate_block, choice=choice, name=name), line_blocks):
        for result in results:
            in_training += is_training_sentence(engine.model, result.source_tokens)
            yield result
    warn_of_training_sentences(in_training, name)


def is_training_sentence(model: Model, tokens: Sequence[str]) -> bool:
    return bool(model.manifest.context) and model.index.has_sentence(tokens)


def warn_of_training_sentences(count: int, name: object) -> None:
    if count:
        log.warning(
            "%d sentence(s) of %s occur in the training data. A cosine of 1 flatters the context feature there.",
            count,
            name,
        )


def _numbered(lines: Iterable[Any], name: str) -> Iterator[NumberedLine]:
    numbers = count(1)
    for line in lines:
        if line is PAUSE:
            yield PAUSE
            continue
        number = next(numbers)
        if isinstance(line, tuple) and len(line) == 1:  # a database's row
            (line,) = line
        if not isinstance(line, str):
            raise InputError(f"{name}, line {number}: expected a string, not {type(line).__name__}.")
        yield number, line


def _translate_block(engine: Engine, block: list[NumberedLine], choice: Choice, name: str) -> list[Result]:
    sources = [read_line(engine.model, engine.xml_input, line, name, number) for number, line in block]
    sentences = [pieces for source in sources for pieces in pieces_of(source)]
    tables = engine.tables([piece for pieces in sentences for piece in pieces])
    selections = iter(select_best(engine, tables, choice))
    by_sentence = (list(islice(selections, len(pieces))) for pieces in sentences)
    return [
        _result_of_line(engine.model, choice, line, source, list(islice(by_sentence, len(source.sentences))))
        for (_, line), source in zip(block, sources, strict=True)
    ]


def _result_of_line(
    model: Model, choice: Choice, line: str, source: Source, sentences: Sequence[Sequence[Selection]]
) -> Result:
    chosen, words = result_of(source, sentences, choice.text_only), source_words(source)
    others = runners_up(source, sentences, chosen, choice.nbest) if choice.keeps_runners_up else []
    return replace(
        chosen,
        source=line,
        source_words=words,
        unknown=unknown_positions(model, source.tokens, words),
        runners_up=[replace(other, source_words=words) for other in others],
    )
