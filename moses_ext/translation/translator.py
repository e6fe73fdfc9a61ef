"""`translate`: raw lines in, detokenised and cased lines out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress, count, islice
from typing import Any

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.model.opening import Model
from moses_ext.text.codec import Source
from moses_ext.translation.choice import Choice, Selection, make_choice, select_best
from moses_ext.translation.confidence import confidence_of
from moses_ext.translation.engine import Engine
from moses_ext.translation.features import NbestFeature
from moses_ext.translation.marked import pieces_of, read_line
from moses_ext.translation.remote import map_blocks
from moses_ext.translation.result import Result, result_of
from moses_ext.translation.runners_up import runners_up
from moses_ext.translation.stored import stored_translation, with_stored_text, without_line_end
from moses_ext.translation.words import reporting_unknown_words, source_words, unknown_positions
from moses_ext.util.files import StrPath
from moses_ext.util.parallel import PAUSE, blocks, blocks_between_pauses, is_at_hand

NumberedLine = tuple[int, str]


class Translator:
    """Translates with the search settings, list size and MBR choice that the model was tuned with, unless told.

    Without `rerank`, the linear search weights decide alone, as they would in a stock Moses. `glossary` is a file of
    terms that must be used. It keeps the model that it opened, whatever a command does to the folder afterwards.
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
        glossary: StrPath | None = None,
    ) -> None:
        self._engine = Engine(Model(model), options or DecoderOptions(), features)
        self._choice = replace(make_choice(self._engine, nbest, mbr, rerank, glossary), text_only=True)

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
    return translate_numbered(engine, choice, _numbered(lines, name), name)


def translate_numbered(engine: Engine, choice: Choice, numbered: Iterable[NumberedLine], name: str) -> Iterator[Result]:
    """For lines that have their own numbers in the file `name`."""
    if engine.embedded:
        line_blocks = blocks_between_pauses(numbered, engine.block_size)
    else:
        line_blocks = blocks((line for line in numbered if line is not PAUSE), engine.block_size)
    for results in map_blocks(engine, partial(translate_block, choice=choice, name=name), line_blocks):
        yield from results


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


def translate_block(engine: Engine, block: Sequence[NumberedLine], choice: Choice, name: str) -> list[Result]:
    """On this thread. A stored line is decoded too only if more than its text is asked for."""
    model = engine.model
    lines = [(line, read_line(model, engine.xml_input, line, name, number)) for number, line in block]
    stored = [stored_translation(engine, choice, without_line_end(line)) for line, _ in lines]
    needs_decoding = [not (own and choice.text_only) for own in stored]
    decoded = iter(_decode(engine, choice, list(compress(lines, needs_decoding))))
    results = []
    for (line, source), own, is_decoded in zip(lines, stored, needs_decoding, strict=True):
        result = (
            next(decoded)
            if is_decoded
            else _about_source(model, line, source, Result("", source.tokens, (), None, {}, 0))
        )
        results.append(with_stored_text(model, result, own) if own else result)
    return results


def _decode(engine: Engine, choice: Choice, lines: Sequence[tuple[str, Source]]) -> list[Result]:
    if not lines:
        return []
    sentences = [pieces for _, source in lines for pieces in pieces_of(source)]
    tables = engine.tables([piece for pieces in sentences for piece in pieces])
    selections = iter(select_best(engine, tables, choice))
    by_sentence = (list(islice(selections, len(pieces))) for pieces in sentences)
    return [
        _result_of_line(engine.model, choice, line, source, list(islice(by_sentence, len(source.sentences))))
        for line, source in lines
    ]


def _result_of_line(
    model: Model, choice: Choice, line: str, source: Source, sentences: Sequence[Sequence[Selection]]
) -> Result:
    chosen = _about_source(model, line, source, result_of(source, sentences, choice.text_only))
    if choice.text_only:
        return chosen
    pieces = [piece for sentence in sentences for piece in sentence]
    others = runners_up(source, sentences, chosen, choice.nbest) if choice.keeps_runners_up else []
    return replace(
        chosen,
        runners_up=[replace(other, source_words=chosen.source_words) for other in others],
        confidence=confidence_of(model, pieces) if choice.scorer else None,
    )


def _about_source(model: Model, line: str, source: Source, result: Result) -> Result:
    words = source_words(source)
    return replace(result, source=line, source_words=words, unknown=unknown_positions(model, source.tokens, words))
