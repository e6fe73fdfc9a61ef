"""How a sentence's candidates are searched for, and which of them is taken."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from moses_ext.errors import InputError
from moses_ext.ini.parsing import MosesIni
from moses_ext.model.opening import Model
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.constraints import Sentence
from moses_ext.translation.engine import Engine
from moses_ext.translation.guard import Guard
from moses_ext.translation.remote import map_blocks
from moses_ext.translation.selection import Selection
from moses_ext.translation.source_names import MEMORY_NAMES
from moses_ext.translation.sources import CandidateList, Proposal
from moses_ext.util.files import StrPath
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import log
from tuning import Scorer, Search, TuningSettings, mbr_choice

if TYPE_CHECKING:
    from moses_ext.memory.glossary_files import GlossaryTerms

_MOSES_MBR_SIZE = 200


@dataclass(frozen=True)
class Choice:
    search: Search
    nbest: int
    features: Sequence[str]
    """The columns that are added to the decoder's."""
    scorer: Scorer | None
    """Without one, the decoder's totals decide."""
    mbr: bool
    mbr_scale: float = 1.0
    """For the decoder's totals; a scorer has its own."""
    metric: str = "bleu"
    """What the model was tuned for, which gives MBR its gain."""
    trusts_repairs: bool = True
    """Whether a memory's close match is taken, once repaired, where no scorer weighs it."""
    glossary: "GlossaryTerms | None" = None
    keeps_runners_up: bool = False
    text_only: bool = False
    """Spares a result its features, and any links that writing it does not need: a tenth of a short line's time."""

    @property
    def columns(self) -> list[str]:
        return [*self.search.weights, *self.features]

    def listing_at_least(self, entries: int) -> "Choice":
        """A scorer and MBR weigh an entry against its list, so theirs stays as long as it was tuned."""
        return self if self.scorer or self.mbr else replace(self, nbest=max(self.nbest, entries))

    def select(self, candidates: CandidateList, guard: Guard | None = None) -> Selection:
        nbest = candidates.nbest
        if self.scorer:
            best, scores = self.scorer.decide(nbest, self.mbr)
            claim, is_refused = candidates.claim, bool(guard and guard.refuses(candidates, best))
            if claim and (claim.is_binding or is_refused):
                best = nbest.hypotheses.index(claim.hypothesis)
            elif is_refused:
                best = 0
            return Selection(candidates, scores, best)
        best = 0
        if self.mbr:
            best = mbr_choice(nbest.hypotheses, nbest.totals, self.mbr_scale, self.nbest, metric=self.metric)
        return Selection(candidates, nbest.totals, best)


def make_choice(
    engine: Engine,
    nbest: int | None = None,
    mbr: bool | None = None,
    rerank: bool = True,
    glossary: StrPath | None = None,
) -> Choice:
    """As the engine's model was tuned, unless an argument says otherwise."""
    choice = replace(_as_tuned(engine, nbest, mbr, rerank), trusts_repairs=rerank)
    if glossary is None:
        return choice
    from moses_ext.memory.glossary_files import read_glossary

    return replace(choice, glossary=read_glossary(Path(glossary), *engine.model.manifest.languages))


def _as_tuned(engine: Engine, nbest: int | None, mbr: bool | None, rerank: bool) -> Choice:
    ini, tuned, scorer = engine.system.ini, engine.model.manifest.tuned, engine.model.scorer
    if mbr is None and ini.switch("minimum-bayes-risk"):
        mbr = True
    if not (tuned and scorer and rerank):
        choice = _as_moses_would(ini, nbest, bool(mbr))
        return replace(choice, metric=scorer.metric.name) if scorer else choice

    available = engine.feature_names()
    if missing := [name for name in tuned.features if name not in available]:
        raise InputError(
            f"{engine.model.folder} was tuned with the feature(s) {', '.join(missing)}. "
            "Pass them to Translator, or tune again."
        )
    weights, network = ini.column_weights(), None
    if scorer.in_search and engine.embedded:
        network = scorer.dense(tuple(weights))
    elif scorer.in_search:
        log.info("Moses searches with linear weights only, so the network reranks its lists.")
    if mbr is None:
        mbr = scorer.mbr
    search = Search(weights, network, whole_sentence=bool(network) and not TuningSettings(**tuned.settings).hinge)
    return Choice(search, nbest or tuned.nbest, tuned.features, scorer, mbr, metric=scorer.metric.name)


def _as_moses_would(ini: MosesIni, nbest: int | None, mbr: bool) -> Choice:
    default_size = ini.integer("mbr-size", _MOSES_MBR_SIZE, least=1) if mbr else 1
    return Choice(Search(ini.column_weights()), nbest or default_size, (), None, mbr, ini.number("mbr-scale", 1))


def select_best(engine: Engine, tables: Sequence[SentenceTable], choice: Choice) -> list[Selection]:
    """The whole way from a block of tables to its chosen entries."""
    selections = _select(engine, choice, tables, tables)
    if not choice.glossary:
        return selections
    from moses_ext.translation.term_enforcing import with_terms

    return with_terms(engine, engine.glossary(choice.glossary), selections, partial(_select, engine, choice))


def _select(
    engine: Engine, choice: Choice, tables: Sequence[SentenceTable], searched: Sequence[SentenceTable]
) -> list[Selection]:
    """The decoder gets `searched` in the place of `tables`."""
    lists = engine.decode(searched, choice.search, choice.nbest)
    if searched is not tables:
        lists = [replace(candidates, table=table) for candidates, table in zip(lists, tables, strict=True)]
    lists = engine.extend(lists, choice.features)
    guard = _guard_of(engine.model)
    selections = [choice.select(candidates, guard) for candidates in lists]
    if MEMORY_NAMES[0] in choice.features or not engine.options.memory or engine.model.memory.is_empty:
        return selections
    return [
        _with_claim(selection, engine.memory_source.proposal(selection.candidates), choice) for selection in selections
    ]


def _guard_of(model: Model) -> Guard | None:
    tuned = model.manifest.tuned
    if not (tuned and tuned.fewest_words):
        return None
    return Guard(tuned.fewest_words, model.index if model.has("index") else None)


def _with_claim(selection: Selection, proposal: Proposal | None, choice: Choice) -> Selection:
    """For a list that was ranked without the memory. The entry that it claims gets the highest score."""
    if not (proposal and proposal.claim and (proposal.claim.is_binding or choice.trusts_repairs)):
        return selection
    candidates = selection.candidates.joined(proposal)
    scores = np.pad(selection.scores, (0, len(candidates.nbest) - len(selection.scores)), constant_values=-np.inf)
    best = candidates.nbest.hypotheses.index(proposal.claim.hypothesis)
    scores[best] = scores.max()
    return Selection(candidates, scores, best)


def best_entries(engine: Engine, choice: Choice, sentences: Sequence[Sentence]) -> list[str]:
    """The chosen entry of each sentence, as tokens joined by spaces."""
    work = partial(_best_entries_of_block, choice=choice)
    return list(chain.from_iterable(map_blocks(engine, work, blocks(sentences, engine.block_size))))


def _best_entries_of_block(engine: Engine, sentences: Sequence[Sentence], choice: Choice) -> list[str]:
    selections = select_best(engine, engine.tables(sentences), choice)
    return [selection.candidates.nbest.hypotheses[selection.best] for selection in selections]
