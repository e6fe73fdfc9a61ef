"""The words that a line's tokens stand for, and which of them the corpus lacks."""

from collections.abc import Iterable, Iterator, Sequence
from weakref import WeakKeyDictionary

from moses_ext.index.lookup import CorpusIndex
from moses_ext.model.opening import Model
from moses_ext.text.codec import Source
from moses_ext.text.escaping import unescape, unguard
from moses_ext.text.fixed.codec import FixedSource
from moses_ext.text.learned.slots import CLASS_TOKENS
from moses_ext.text.learned.source import LearnedSource
from moses_ext.translation.marked import MarkedSource
from moses_ext.translation.result import Result
from moses_ext.util.progress import log

_vocabularies: WeakKeyDictionary[CorpusIndex, frozenset[str]] = WeakKeyDictionary()


def source_words(source: Source) -> list[str]:
    """Each of the source's tokens as the line spells it."""
    if isinstance(source, MarkedSource):
        return source_words(source.plain)
    if isinstance(source, FixedSource):
        return _unescaped(source.line.cased, source.codec.source.tokenized)
    assert isinstance(source, LearnedSource)
    words = [source.line.words[position] for sentence in source.ranges for position in sentence]
    for choices in source.choices.values():
        for branch in choices.branches:
            words += source_words(branch)
    return words


def target_words(model: Model, result: Result) -> list[str]:
    """Each of the result's tokens without its escapes. A class token becomes the source's number or literal."""
    words = _unescaped(result.tokens, model.manifest.tokenized)
    for given, written in result.links or ():
        if result.tokens[written] in CLASS_TOKENS and result.tokens[written] == result.source_tokens[given]:
            words[written] = result.source_words[given]
    return words


def written_pair(model: Model, row: int) -> tuple[str, str]:
    """A training pair as it was written, or from its tokens if the model keeps no more."""
    if written := model.pairs.written(row):
        return written
    source, target, _ = model.pairs[row]
    return "".join(model.codec.readable(source, is_source=True)), "".join(model.codec.readable(target, is_source=False))


def _unescaped(tokens: Sequence[str], tokenized: bool) -> list[str]:
    return list(map(unguard if tokenized else unescape, tokens))


def unknown_positions(model: Model, tokens: Sequence[str], words: Sequence[str]) -> list[int] | None:
    """Where the words that the corpus's source lacks stand; None for a Moses system without its corpus."""
    if not model.has("index"):
        return None
    if model.index not in _vocabularies:
        _vocabularies[model.index] = frozenset(model.index.source.words)
    known, added = _vocabularies[model.index], model.additions.recent.source_words
    lacking = [place for place, token in enumerate(tokens) if token not in known and token not in added]
    return [place for place in lacking if _is_word(tokens[place], words[place])]


def _is_word(token: str, written: str) -> bool:
    """Numbers, literals and marks are copied, so it does not matter whether the corpus has them."""
    return token not in CLASS_TOKENS and any(map(str.isalpha, written))


def reporting_unknown_words(results: Iterable[Result]) -> Iterator[Result]:
    """Pass the results on, and log the share of unknown words after the last."""
    words = unknown = lines = 0
    for result in results:
        if result.unknown is not None:
            words += sum(map(_is_word, result.source_tokens, result.source_words))
            unknown += len(result.unknown)
            lines += bool(result.unknown)
        yield result
    if words:
        log.info("Unknown words: %d of %d (%.1f%%), in %d line(s).", unknown, words, 100 * unknown / words, lines)
