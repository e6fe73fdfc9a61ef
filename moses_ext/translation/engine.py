"""A model joined to a decoder. Its stages take a block of sentences from tokens to scored candidates.

`translate`, `submit` and `explain` run all three in `choice.select_best`. `tune` repeats the second under changing
weights, and then runs the third once.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from threadpoolctl import ThreadpoolController

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.ini.initial import MOSES_PHRASE_LIMITS
from moses_ext.ini.parsing import MosesIni
from moses_ext.ini.xml_input import XmlInput
from moses_ext.memory.entries import MEMORY
from moses_ext.model.opening import Model
from moses_ext.tables.sentence import SentenceTable, TableMaker
from moses_ext.text.constraints import Sentence
from moses_ext.translation.decoder_choice import open_decoder
from moses_ext.translation.features import NbestFeature, NeighbourOverlap, SentenceFeature, TokenFeature
from moses_ext.translation.find_rules import FindRules
from moses_ext.translation.neural_consensus import CONSENSUS_NAME, NeuralConsensus
from moses_ext.translation.source_names import MEMORY_NAMES
from moses_ext.translation.sources import CandidateList, CandidateSource, decode, with_entries_of
from moses_ext.unknown.proposing import ROLE, Proposer
from moses_ext.util.parallel import blocks, thread_map
from tuning import NbestList, Search

if TYPE_CHECKING:
    from moses_ext.memory.glossary_files import GlossaryTerms
    from moses_ext.translation.binding import Binding
    from moses_ext.translation.glossary import Glossary
    from moses_ext.translation.memory_source import MemorySource
    from moses_ext.translation.subword_system import SubwordSystem

Sentences = Sequence[Sentence]

_TABLE_BLOCK = 32
# Moses loads its models anew for each block, so its blocks are as large as is safe for the disk.
_MOSES_BLOCK = 5000
_MOSES_BLOCK_ON_CLUSTER = 100


def can_guess(model: Model, ini: MosesIni) -> bool:
    """Whether the model has learned to guess unknown words, and the system does not drop them."""
    return model.has(ROLE) and not ini.switch("drop-unknown")


def has_matches_to_weigh(model: Model) -> bool:
    """A line-aligned corpus has none without source context, or with the first paper's: these are baselines."""
    return not model.manifest.attached and (model.has(MEMORY) or model.manifest.neighbour_overlap)


def table_maker_of(model: Model, guessing: bool) -> TableMaker | Proposer:
    return Proposer(model.table_maker, model.part(ROLE), model.language_model) if guessing else model.table_maker


class Engine:
    """For `tuning`, the engine starts from the untuned system, and looks each block's tables up only once.

    It `may_fork` in a command that owns its process, and whose results can be pickled.
    """

    def __init__(
        self,
        model: Model,
        options: DecoderOptions,
        features: Sequence[NbestFeature] = (),
        sources: Sequence[CandidateSource] = (),
        tuning: bool = False,
        may_fork: bool = False,
    ) -> None:
        self.model, self.options, self.tuning, self.may_fork = model, options, tuning, may_fork
        self.user_features, self.user_sources = features, sources
        self.embedded = options.decoder == "embedded"
        self.system = model.system((*self._decoders_flags(), *options.flags), tuned=not tuning)
        self.xml_input = XmlInput.of(self.system.ini)
        self._kept_tables: dict[tuple[Sentence, ...], list[SentenceTable]] = {}
        self._glossaries: dict[str, Glossary] = {}
        self._guessing = options.guess_unknown and can_guess(model, self.system.ini)
        self._table_maker = table_maker_of(model, self._guessing) if model.has("index") else None
        self.decoder = open_decoder(model, self.system, options)
        self.blas_libraries = ThreadpoolController()

    def _decoders_flags(self) -> tuple[str, ...]:
        """Moses searches our phrase-based models more widely, unless the model was tuned under limits of the user's."""
        manifest = self.model.manifest
        if self.embedded or manifest.attached or self.model.columns.hierarchical:
            return ()
        tuned_flags = manifest.tuned.flags if manifest.tuned and not self.tuning else []
        unset = [flag for flag in MOSES_PHRASE_LIMITS if flag not in tuned_flags]
        return tuple(word for flag in unset for word in (flag, MOSES_PHRASE_LIMITS[flag]))

    @property
    def decoder_identity(self) -> str:
        """Changes when the decoding program does, or whether it is given guesses for unknown words."""
        return self._program_identity() + (" with guesses" if self._guessing else "")

    def _program_identity(self) -> str:
        if self.embedded:
            return self.options.decoder
        from moses_ext.decoders.moses.installations import find_installation

        return find_installation(self.options).identity

    @property
    def block_size(self) -> int:
        if self.embedded:
            return _TABLE_BLOCK
        return _MOSES_BLOCK_ON_CLUSTER if self.options.scheduler else _MOSES_BLOCK

    @property
    def _threads_per_block(self) -> int | None:
        """Threads work either on several blocks or, around one Moses process, inside one."""
        return 1 if self.embedded else self.options.threads

    @cached_property
    def subword_system(self) -> "SubwordSystem":
        from moses_ext.translation.subword_system import SubwordSystem

        return SubwordSystem(self.model, self.system.ini, self.options)

    def glossary(self, terms: "GlossaryTerms") -> "Glossary":
        """Made once in each process that translates."""
        from moses_ext.translation.glossary import Glossary

        if terms.key not in self._glossaries:
            self._glossaries[terms.key] = Glossary(self.model, terms.terms)
        return self._glossaries[terms.key]

    @cached_property
    def _binding(self) -> "Binding":
        from moses_ext.translation.binding import Binding

        return Binding.of(self.model)

    @cached_property
    def _sources(self) -> list[CandidateSource]:
        model = self.model
        sources: list[CandidateSource] = [self.memory_source] if self._weighs_memory else []
        if weights := model.manifest.subword_weights:
            from moses_ext.translation.subword_source import SubwordSource

            sources.append(SubwordSource(self.subword_system, Search(weights), model.language_model))
        if model.pretrained:
            from moses_ext.translation.pretrained_source import PretrainedSource

            sources.append(PretrainedSource(model, model.pretrained, self._binding, self._threads_per_block))
        if searching := [neural.parts for neural in model.neural_models if neural.direction != "inverse"]:
            from moses_ext.translation.neural_source import NeuralSource

            threads, rules = self._threads_per_block, FindRules.of(model.manifest)
            sources.append(NeuralSource(searching, self._binding, model.language_model, threads, rules))
        return [*sources, *self.user_sources]

    @cached_property
    def memory_source(self) -> "MemorySource":
        from moses_ext.translation.memory_source import MemorySource

        return MemorySource(self.model, self.options.memory)

    @property
    def _weighs_memory(self) -> bool:
        """Whether near matches join the lists that the scorer gets."""
        if tuned := self.model.manifest.tuned:
            return MEMORY_NAMES[0] in tuned.features
        return self.options.memory and has_matches_to_weigh(self.model)

    @cached_property
    def _features(self) -> list[SentenceFeature]:
        features: list[SentenceFeature] = []
        if self.model.manifest.neighbour_overlap:
            features.append(NeighbourOverlap(self.model.pairs))
        features += map(TokenFeature, self.model.neural_models)
        if scores := self._scores_for_consensus():
            features.append(NeuralConsensus(scores))
        return [*features, *map(TokenFeature, self.user_features)]

    def _scores_for_consensus(self) -> list[str]:
        """A tuned model keeps to those that it was tuned with."""
        names = [neural.names[0] for neural in self.model.neural_models if neural.direction != "inverse"]
        if not (tuned := self.model.manifest.tuned):
            return names
        return [name for name in names if name in tuned.features] if CONSENSUS_NAME in tuned.features else []

    def source_names(self) -> list[str]:
        """The columns that come with the entries of further sources."""
        return [name for source in self._sources for name in source.names]

    def feature_names(self) -> list[str]:
        """The columns that `extend` can add to the decoder's."""
        names = [*self.source_names(), *(name for feature in self._features for name in feature.names)]
        taken = set(self.system.ini.column_weights())
        for name in names:
            if name in taken:
                raise InputError(f"Two features are named {name}.")
            taken.add(name)
        return names

    def tables(self, sentences: Sentences) -> list[SentenceTable]:
        """Stage 1: each sentence's phrase pairs or rules, with their context scores, and guesses for unknown words."""
        if not self._table_maker:
            return list(map(SentenceTable.without_pairs, sentences))
        key = tuple(sentences)
        if key in self._kept_tables:
            return self._kept_tables[key]
        made = thread_map(self._table_maker.tables, blocks(sentences, _TABLE_BLOCK), self._threads_per_block)
        tables = [table for block in made for table in block]
        if self.tuning:
            self._kept_tables[key] = tables
        return tables

    def decode(self, tables: Sequence[SentenceTable], search: Search, nbest: int) -> list[CandidateList]:
        """Stage 2: up to `nbest` distinct translations of each sentence, with the columns of `search.weights`."""
        return decode(self.decoder, tables, search, nbest)

    def extend(self, lists: Sequence[CandidateList], names: Sequence[str]) -> list[CandidateList]:
        """Stage 3: the entries of the sources that have one of the columns `names`, then such features for all."""
        if not names:
            return list(lists)
        for source in self._sources:
            if source.names[0] in names:
                lists = with_entries_of(source, lists)
        features = [feature for feature in self._features if feature.names[0] in names]

        def with_features(candidates: CandidateList) -> CandidateList:
            nbest = candidates.nbest
            for feature in features:
                nbest = nbest.with_features(feature.names, feature.values(candidates.table, nbest))
            return replace(candidates, nbest=nbest)

        return list(thread_map(with_features, lists, self._threads_per_block))


def decode_block(engine: Engine, sentences: Sentences, search: Search, nbest: int) -> list[NbestList]:
    """Stages 1 and 2, as lists that can be stored or sent to another process."""
    return [candidates.nbest for candidates in engine.decode(engine.tables(sentences), search, nbest)]


def extend_block(engine: Engine, block: Sequence[tuple[Sentence, NbestList]]) -> list[NbestList]:
    """Stage 3 with every source and feature, for sentences with their lists from `decode_block`."""
    sentences, lists = zip(*block, strict=True)
    candidates = list(map(CandidateList, engine.tables(sentences), lists))
    return [extended.nbest for extended in engine.extend(candidates, engine.feature_names())]
