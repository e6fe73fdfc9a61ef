"""A sentence's constraints as each decoder takes them."""

import math
from dataclasses import replace

from moses_ext.decoders.layout import FeatureLayout
from moses_ext.ini.features import Feature
from moses_ext.ini.parsing import MosesIni
from moses_ext.ini.xml_input import CONSTRAINT, EXCLUSIVE, IGNORE, INCLUSIVE, PASS_THROUGH, XmlInput
from moses_ext.native import _core
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.constraints import Constraints

_RIVALS = {INCLUSIVE: _core.Rivals.ALL, CONSTRAINT: _core.Rivals.AGREEING}
_PUNCTUATION = frozenset(',.!?:;"')
_LOWEST_SCORE = -100


def obeying_constraints(ini: MosesIni) -> MosesIni:
    """With the settings under which Moses reads constraints, also those that did not come from markup."""
    if ini.hierarchical:
        ini = ini.with_flags(["-inputtype", "0"])  # its reader of trees crashes on a given translation
    # What the user wanted ignored was left out when the line was read.
    is_heeded = XmlInput.of(ini).mode not in (PASS_THROUGH, IGNORE)
    return ini if is_heeded else ini.with_flags(["-xml-input", EXCLUSIVE])


class NativeConstraints:
    """As in Moses, a given translation's log probability is spread evenly over the scores of the first table."""

    def __init__(self, ini: MosesIni, layout: FeatureLayout) -> None:
        first = ini.tables[0]
        self._shares = max(len(ini.columns(first)), 1)
        self._columns = layout.columns(first, *_merged_with(ini))
        self._rivals = _RIVALS.get(XmlInput.of(ini).mode, _core.Rivals.NONE)
        self._walls_at_punctuation = ini.switch("monotone-at-punctuation")

    def of(self, table: SentenceTable) -> _core.Constraints:
        constraints, walls = table.constraints, list(table.constraints.walls)
        given = [
            _core.GivenTranslation(start, end, tokens, _log(probability) / self._shares)
            for start, end, tokens, probability in constraints.given
        ]
        if self._walls_at_punctuation:
            for position, token in enumerate(table.tokens):
                # Moses sets none beside the first word.
                if token in _PUNCTUATION:
                    walls += [wall for wall in (position, position + 1) if wall > 1]
        return _core.Constraints(given, self._columns, self._rivals, walls, constraints.zones)


def for_merged_table(ini: MosesIni, constraints: Constraints) -> Constraints:
    """Moses spreads a probability over our scores too if they are in its first table. The user's keep their share."""
    if not (merged := _merged_with(ini)):
        return constraints
    power = 1 + len(ini.columns(merged[0])) / len(ini.columns(ini.tables[0]))
    given = (span._replace(probability=span.probability**power) for span in constraints.given)
    return replace(constraints, given=tuple(given))


def _merged_with(ini: MosesIni) -> list[Feature]:
    """The context table of an attached hierarchical system, which Moses gets as a part of the user's."""
    if not ini.hierarchical or ini.first_table() != ini.tables[0]:
        return []
    return [table for table in ini.tables if ini.fill(table)]


def _log(probability: float) -> float:
    return max(math.log(probability), _LOWEST_SCORE) if probability else _LOWEST_SCORE
