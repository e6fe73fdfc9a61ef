"""An input sentence in pieces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from moses_ext.native._core import MAX_INPUT_LENGTH
from moses_ext.subwords.cutting import PieceCutter
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.constraints import Constraints, Given
from moses_ext.unknown.proposing import Guess, unknown_positions
from moses_ext.unknown.shapes import Casing, casing_of


@dataclass(frozen=True)
class CutSentence:
    pieces: Sequence[str]
    constraints: Constraints
    """In positions of pieces."""
    places: Sequence[int]
    """Each piece's position in the sentence."""
    sealed: frozenset[str]
    """The words of the translations that the user gave, which take no ending."""

    @classmethod
    def of(cls, table: SentenceTable, cutter: PieceCutter) -> "CutSentence":
        """From the sentence's table of words. An unknown name stays whole, with its guesses; other words lose those."""
        names = set(filter(lambda position: _has_capital(table, position), unknown_positions(table)))
        cuts = [(token,) if position in names else cutter.cut(token) for position, token in enumerate(table.tokens)]
        if sum(map(len, cuts)) > MAX_INPUT_LENGTH:
            cuts = [(token,) for token in table.tokens]
        starts = [0, *accumulate(map(len, cuts))]

        given, sealed = [], set[str]()
        for span in table.constraints.given:
            if not isinstance(span, Guess):
                given.append(Given(starts[span.start], starts[span.end], span.tokens, span.probability))
                sealed.update(span.tokens)
            elif span.start in names:
                pieces = tuple(cutter.cut_all(span.tokens))
                given.append(Given(starts[span.start], starts[span.end], pieces, span.probability))
        walls = tuple(starts[wall] for wall in table.constraints.walls)
        zones = tuple((starts[start], starts[end]) for start, end in table.constraints.zones)
        return cls(
            [piece for cut in cuts for piece in cut],
            Constraints(tuple(given), walls, zones),
            [position for position, cut in enumerate(cuts) for _ in cut],
            frozenset(sealed),
        )


def _has_capital(table: SentenceTable, position: int) -> bool:
    """Also at the start of a sentence, where a name cannot be told from another word."""
    return bool(table.written) and casing_of(table.written, position) is not Casing.SMALL
