"""Moses's XML input: `a <n translation="Hund" prob="0.8">dog</n> <wall/> <zone> ( sic ) </zone>`."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from moses_ext.errors import InputError
from moses_ext.ini.parsing import MosesIni
from moses_ext.text.constraints import Constraints, Given

PASS_THROUGH, IGNORE = "pass-through", "ignore"
EXCLUSIVE, INCLUSIVE, CONSTRAINT = "exclusive", "inclusive", "constraint"
MAX_TAGS = 1000
_MODES = (PASS_THROUGH, EXCLUSIVE, INCLUSIVE, CONSTRAINT, IGNORE)
_UNSUPPORTED = ("ne", "update", "weight-overwrite", "coord", "dlt")
_ATTRIBUTE = re.compile(r'\s+([\w:-]+)\s*=\s*"([^"]*)"')
_TAG_CONTENT = re.compile(rf"(?P<closes>/?)(?P<name>[A-Za-z][^\s/]*)(?:{_ATTRIBUTE.pattern})*\s*(?P<alone>/?)\s*")
_SPAN = re.compile(r"([0-9]{1,6})(?:-([0-9]{1,6}))?")
_LONGEST_SPAN = 20  # Moses's default


class Element(NamedTuple):
    name: str
    attributes: dict[str, str]
    first_tag: int
    last_tag: int


class Markup(NamedTuple):
    texts: list[str]
    """What stands before each tag, and after the last."""
    elements: list[Element]
    """In the order in which they close."""


@dataclass(frozen=True)
class XmlInput:
    """A system's settings for markup. Errors name the place `where`."""

    mode: str
    brackets: tuple[str, str]
    longest_span: int

    @classmethod
    def of(cls, ini: MosesIni) -> "XmlInput":
        mode = (ini.words("xml-input") or [PASS_THROUGH])[0]
        if mode not in _MODES:
            raise InputError(f"{ini.origin}: there is no -xml-input {mode}. Choose from {', '.join(_MODES)}.")
        brackets = ini.words("xml-brackets") or ["<", ">"]
        if len(brackets) != 2:
            raise InputError(f"{ini.origin}: -xml-brackets takes two strings in one value, such as '{{{{ }}}}'.")
        longest = ini.integer("max-chart-span" if ini.hierarchical else "max-phrase-length", _LONGEST_SPAN, least=1)
        return cls(mode, (brackets[0], brackets[1]), longest)

    @property
    def is_read(self) -> bool:
        return self.mode != PASS_THROUGH

    def parse(self, line: str, where: str) -> Markup:
        """A bracket that no letter follows is text."""
        left, right = map(re.escape, self.brackets)
        if len(re.findall(f"{left}/?[A-Za-z]", line)) > MAX_TAGS:
            raise InputError(f"{where}: over {MAX_TAGS:,} tags. Split the line.")
        parts = re.split(f"{left}(/?[A-Za-z].*?){right}", line)
        elements: list[Element] = []
        unclosed: list[Element] = []
        for number, content in enumerate(parts[1::2]):
            tag = _TAG_CONTENT.fullmatch(content)
            if not tag or (tag["closes"] and tag["alone"]):
                raise InputError(f'{where}: cannot read the tag {content[:60]!r}. Write attributes as name="value".')
            if tag["name"] in _UNSUPPORTED:
                raise InputError(f"{where}: the tag {tag['name']!r} is not supported. Run Moses itself on such input.")
            if not tag["closes"]:
                unclosed.append(Element(tag["name"], dict(_ATTRIBUTE.findall(content)), number, number))
            if tag["closes"] or tag["alone"]:
                if not unclosed or unclosed[-1].name != tag["name"]:
                    raise InputError(
                        f"{where}: the tag {tag['name']!r} is closed, but is not the last that was opened."
                    )
                elements.append(unclosed.pop()._replace(last_tag=number))
        if unclosed:
            raise InputError(
                f"{where}: the tag {unclosed[-1].name!r} is never closed. Close it, or escape its bracket."
            )
        return Markup(parts[::2], elements)

    def constraints(
        self, markup: Markup, places: Sequence[int], tokenise: Callable[[str], Sequence[str]], where: str
    ) -> Constraints:
        """`places` counts the tokens before each tag, and lastly all. `tokenise` cuts a given translation."""
        given, walls, zones = [], set(), []
        for element in markup.elements:
            start, end = _span(element, places, where)
            if element.name == "wall":
                walls |= set(range(start, end + 1)) - {0, places[-1]}
            elif element.name == "zone":
                if start == end:
                    raise InputError(f"{where}: a zone needs at least one word.")
                zones.append((start, end))
            elif start < end and self.mode != IGNORE:
                given += [Given(start, end, tuple(tokenise(text)), p) for text, p in _translations(element, where)]
        for start, end, tokens, _ in given:
            if not tokens:
                raise InputError(f"{where}: a translation is empty.")
            if end - start > self.longest_span:
                raise InputError(
                    f"{where}: a translation is for {end - start} words; the limit is {self.longest_span}."
                )
        return Constraints(tuple(given), tuple(sorted(walls)), tuple(zones))

    def read_tokenised(
        self, line: str, split: Callable[[str], Sequence[str]], where: str
    ) -> tuple[list[str], Constraints]:
        """For text that `split` cuts at its spaces. As in Moses, a tag also parts two words."""
        markup = self.parse(line, where)
        runs = list(map(split, markup.texts))
        constraints = self.constraints(markup, list(accumulate(map(len, runs))), split, where)
        return [token for run in runs for token in run], constraints

    def line(self, tokens: Sequence[str], constraints: Constraints) -> str:
        """Input for Moses. Spans are named by number, since they need not nest."""
        tags = []
        for start, end, words, probability in constraints.given:
            # The space keeps a last backslash from escaping the quote.
            tags.append(f'n span="{start}-{end - 1}" prob="{probability!r}" translation="{" ".join(words)} "')
        tags += [f'zone span="{start}-{end - 1}"' for start, end in constraints.zones]
        left, right = self.brackets
        words_and_walls = list(tokens)
        for wall in sorted(constraints.walls, reverse=True):
            words_and_walls.insert(wall, f"{left}wall/{right}")
        return " ".join([*(f"{left}{tag}/{right}" for tag in tags), *words_and_walls])


def _translations(element: Element, where: str) -> list[tuple[str, float]]:
    """The element's translations as they are written, each with its probability."""
    values = [element.attributes[name] for name in ("translation", "english") if name in element.attributes]
    texts = [text for value in values for text in value.split("||")]
    written = element.attributes["prob"].split("||") if element.attributes.get("prob") else ["1"] * len(texts)
    if len(written) != len(texts):
        raise InputError(f"{where}: {len(texts)} translation(s), but {len(written)} value(s) in prob.")
    return [(text, _probability(number, where)) for text, number in zip(texts, written, strict=True)]


def _probability(text: str, where: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < 1e20:
        raise InputError(f"{where}: prob must be a number of at least 0, not {text[:20]!r}.")
    return value


def _span(element: Element, places: Sequence[int], where: str) -> tuple[int, int]:
    if "span" not in element.attributes:
        return places[element.first_tag], places[element.last_tag]
    span = _SPAN.fullmatch(element.attributes["span"].strip())
    if not span or not int(span[1]) <= int(span[2] or span[1]) < places[-1]:
        raise InputError(f'{where}: span must name words of the {places[-1]} in the line, from 0, such as span="0-1".')
    return int(span[1]), int(span[2] or span[1]) + 1
