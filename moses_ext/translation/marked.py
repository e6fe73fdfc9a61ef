"""Reads a line with Moses's XML markup as a model reads any other, and finds its constraints among the tokens."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from moses_ext.errors import InputError
from moses_ext.ini.xml_input import Markup, XmlInput
from moses_ext.model.opening import Model
from moses_ext.native._core import MAX_INPUT_LENGTH
from moses_ext.text.codec import Source, Translation
from moses_ext.text.constraints import Constrained, Constraints, Given, Sentence
from moses_ext.text.limits import check_token_lengths
from moses_ext.text.splitting import split_long


@dataclass(frozen=True)
class MarkedSource:
    """A line with constraints, which is one sentence. `spellings` has each given translation as it was written."""

    plain: Source
    marked: Constraints
    spellings: dict[tuple[str, ...], str]
    needs_links = True

    @property
    def sentences(self) -> Sequence[Sequence[str]]:
        return self.plain.sentences

    @property
    def tokens(self) -> Sequence[str]:
        return self.plain.tokens

    @property
    def constraints(self) -> Sequence[Constraints]:
        """The user's take the place of the model's own, which they might contradict."""
        return [self.marked] * len(self.sentences)

    @property
    def written(self) -> Sequence[Sequence[str]]:
        return self.plain.written

    def write(self, translations: Sequence[Translation]) -> str:
        text = self.plain.write(translations)
        for given in self.marked.given:
            text = _with_capitals(text, self.spellings[given.tokens], _occurrence(given, translations[0]))
        return text


class _Unmarked(NamedTuple):
    text: str
    constraints: Constraints
    spellings: dict[tuple[str, ...], str]


def read_line(model: Model, xml: XmlInput, line: str, name: object, number: int, *, whole: bool = False) -> Source:
    """As `Model.read`, but with any markup if the system reads that."""
    text, constraints, spellings = _unmarked(model, xml, line, f"{name}, line {number}", standalone=False)
    if not constraints:
        return model.read(text, name, number, whole=whole)
    return MarkedSource(model.read(text, name, number, whole=True), constraints, spellings)


def standalone_sentence(model: Model, xml: XmlInput, line: str, name: object, number: int) -> Sentence:
    """For a stock Moses, whose output nothing fills in afterwards."""
    text, constraints, _ = _unmarked(model, xml, line, f"{name}, line {number}", standalone=True)
    tokens = tuple(model.codec.standalone_tokens(text))
    check_token_lengths(tokens, name, number)
    return _sentence(tokens, constraints, _written(model.codec.read(text, whole=True)))


def text_of(model: Model, xml: XmlInput, line: str, name: object, number: int) -> str:
    """The line without its markup."""
    return _unmarked(model, xml, line, f"{name}, line {number}", standalone=False).text


def whole_sentence(source: Source) -> Sentence:
    """Of a line that was read as one sentence."""
    return _sentence(source.tokens, next(iter(source.constraints), Constraints()), _written(source))


def pieces_of(source: Source) -> list[list[Sentence]]:
    """For each of the line's sentences, the pieces that are decoded."""
    return [list(_pieces(*parts)) for parts in zip(source.sentences, source.constraints, source.written, strict=True)]


def _pieces(tokens: Sequence[str], constraints: Constraints, written: Sequence[str]) -> Iterator[Sentence]:
    start = 0
    for piece in [tokens] if constraints else split_long(tokens):
        yield _sentence(piece, constraints, written[start : start + len(piece)])
        start += len(piece)


def _sentence(tokens: Sequence[str], constraints: Constraints, written: Sequence[str]) -> Sentence:
    return Constrained(tuple(tokens), constraints, tuple(written)) if constraints or written else tuple(tokens)


def _written(source: Source) -> list[str]:
    return [word for words in source.written for word in words]


def _unmarked(model: Model, xml: XmlInput, line: str, where: str, standalone: bool) -> _Unmarked:
    markup = xml.parse(line, where) if xml.is_read else None
    if not markup or not markup.elements:
        return _Unmarked(line, Constraints(), {})
    text, places = _text_and_places(markup, lambda text: model.codec.read(text, whole=True).tokens, where)
    spellings = {}

    def tokenise(translation: str) -> Sequence[str]:
        written = translation.strip() if model.manifest.tokenized else html.unescape(translation.strip())
        # Beside its source, a number or placeholder of the line gets the token that stands for it.
        tokens = tuple(model.codec.reference_tokens(written, "" if standalone else text))
        spellings[tokens] = written
        return tokens

    return _Unmarked(text, xml.constraints(markup, places, tokenise, where), spellings)


def _text_and_places(markup: Markup, tokenise: Callable[[str], Sequence[str]], where: str) -> tuple[str, list[int]]:
    """The line without its tags, and how many of its tokens stand before each tag and before its end.

    Tags add no spaces, unless one stands inside a token. Then they all part words, as they do in Moses.
    """
    tokens_of = cache(lambda text: list(tokenise(_squeezed(text))))
    for texts in (markup.texts, [f"{text} " for text in markup.texts]):
        text = "".join(texts)
        tokens = tokens_of(text)
        if len(tokens) > MAX_INPUT_LENGTH:
            raise InputError(f"{where}: a line with markup can have {MAX_INPUT_LENGTH} words, not {len(tokens)}.")
        places = []
        for offset in accumulate(map(len, texts)):
            before, after = tokens_of(text[:offset]), tokens_of(text[offset:])
            # A cut can change the tokens on one side, such as an abbreviation that now ends the text.
            if tokens[: len(before)] == before and (len(before) + len(after) == len(tokens) or text[offset - 1] == " "):
                places.append(len(before))
            elif after and tokens[-len(after) :] == after:
                places.append(len(tokens) - len(after))
        if len(places) == len(texts):
            return _squeezed(text), places
    raise InputError(f"{where}: a tag stands inside something that is read as one word. Move it.")


def _squeezed(text: str) -> str:
    return re.sub(" +", " ", text).strip(" ")


def _occurrence(given: Given, translation: Translation) -> int | None:
    """Which of the places where its tokens stand translates its span. Without links, the first counts."""
    tokens, wanted = [token.lower() for token in translation.tokens], [token.lower() for token in given.tokens]
    starts = [start for start in range(len(tokens)) if tokens[start : start + len(wanted)] == wanted]
    linked = {target for source, target in translation.links or () if given.start <= source < given.end}
    for number, start in enumerate(starts):
        if not linked or not linked.isdisjoint(range(start, start + len(wanted))):
            return number
    return None


def _with_capitals(text: str, spelling: str, occurrence: int | None) -> str:
    """The decoder works in lower case. A translation that was given without capitals gets the model's."""
    if occurrence is None or spelling == spelling.lower():
        return text
    pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", spelling)))
    # Scripts without case may stand right beside it.
    places = [match.span() for match in re.finditer(pattern, text, re.IGNORECASE) if _is_whole(text, *match.span())]
    if occurrence >= len(places):
        return text
    start, end = places[occurrence]
    return text[:start] + spelling + text[end:]


def _is_whole(text: str, start: int, end: int) -> bool:
    beside = text[max(start - 1, 0) : start] + text[end : end + 1]
    return beside.lower() == beside.upper()
