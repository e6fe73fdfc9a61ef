"""Decodes a sentence again, with its terms as given translations, if its free translation lacks one.

A given translation shuts out the longer phrases around its term, so it is given only where that is needed.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from moses_ext.errors import InputError
from moses_ext.ini.xml_input import CONSTRAINT, INCLUSIVE
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.constraints import Constrained
from moses_ext.translation.engine import Engine
from moses_ext.translation.glossary import Demand, Glossary
from moses_ext.translation.selection import Selection

Select = Callable[[Sequence[SentenceTable], Sequence[SentenceTable]], list[Selection]]
"""From the sentences' tables, and those that the decoder gets in their places."""

_IN_NO_TABLE = "⟨term⟩"


def with_terms(engine: Engine, glossary: Glossary, free: Sequence[Selection], select: Select) -> list[Selection]:
    tables = [selection.candidates.table for selection in free]
    demands = [glossary.demands(table.tokens, table.written, table.constraints) for table in tables]
    selections = list(free)
    if unmet := [row for row, own in enumerate(demands) if not glossary.are_met(own, free[row].tokens())]:
        constrained = [glossary.constrained(tables[row], demands[row]) for row in unmet]
        searched = [_searched(engine, table, demands[row]) for row, table in zip(unmet, constrained, strict=True)]
        for row, selection in zip(unmet, select(constrained, searched), strict=True):
            selections[row] = selection
    return [
        _held_to(glossary, own, selection) if own else selection
        for selection, own in zip(selections, demands, strict=True)
    ]


def _searched(engine: Engine, table: SentenceTable, demands: Sequence[Demand]) -> SentenceTable:
    """A chart search lets the tables translate a given span too, as some -xml-input modes do. There it is masked."""
    tokens = list(table.tokens)
    for start, end, *_ in demands:
        if end - start > engine.xml_input.longest_span:
            term = " ".join(tokens[start:end])
            raise InputError(
                f"The term {term!r} has more than {engine.xml_input.longest_span} words. Give it to `add`."
            )
        tokens[start:end] = [_IN_NO_TABLE] * (end - start)
    if not (engine.system.ini.hierarchical or engine.xml_input.mode in (INCLUSIVE, CONSTRAINT)):
        return table
    (masked,) = engine.tables([Constrained(tuple(tokens), table.constraints, tuple(table.written))])
    return replace(masked, constraints=table.constraints)


def _held_to(glossary: Glossary, demands: Sequence[Demand], selection: Selection) -> Selection:
    """The subword system's entries may lack a term even now."""
    selection = replace(selection, terms=partial(glossary.spelled, demands), allows=partial(glossary.are_met, demands))
    if glossary.are_met(demands, selection.tokens()):
        return selection
    by_score = np.argsort(-selection.scores, kind="stable").tolist()
    return replace(selection, best=next(filter(selection.is_allowed, by_score), selection.best))
