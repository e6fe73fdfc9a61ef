"""What a sentence's translation must respect. Moses's XML input is one source of these; both decoders obey them."""

from dataclasses import dataclass, replace
from typing import NamedTuple


class Given(NamedTuple):
    """A translation for the source tokens from `start` up to `end`. A span may have several."""

    start: int
    end: int
    tokens: tuple[str, ...]
    """As the decoder's tables would spell them."""
    probability: float = 1.0


@dataclass(frozen=True)
class Constraints:
    """The system's -xml-input mode says whether tables may still translate a given span. By default they may not."""

    given: tuple[Given, ...] = ()
    walls: tuple[int, ...] = ()
    """No word is moved across the place before each of these tokens. Inside a zone, that holds for the zone's words."""
    zones: tuple[tuple[int, int], ...] = ()
    """Half-open spans whose translations stay together."""
    marked: tuple[tuple[int, int], ...] = ()
    """Those of the zones that are there only for a pair of quotes or brackets. Each has a wall inside either mark."""

    def without_marked(self) -> "Constraints":
        own_walls = {place for start, end in self.marked for place in (start + 1, end - 1)}
        walls = tuple(wall for wall in self.walls if wall not in own_walls)
        zones = tuple(zone for zone in self.zones if zone not in self.marked)
        return replace(self, walls=walls, zones=zones, marked=())

    def __bool__(self) -> bool:
        return bool(self.given or self.walls or self.zones)


class Constrained(NamedTuple):
    tokens: tuple[str, ...]
    constraints: Constraints
    written: tuple[str, ...] = ()
    """Each token as the line spelled it, if that is known."""


Sentence = tuple[str, ...] | Constrained
"""What is handed to an engine: tokens, perhaps with constraints."""


def tokens_of(sentence: Sentence) -> tuple[str, ...]:
    return sentence.tokens if isinstance(sentence, Constrained) else sentence
