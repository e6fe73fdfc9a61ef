"""A system that translates pieces of words. Sentences go in as words and translations come out as words."""

from collections.abc import Sequence
from dataclasses import replace

from moses_ext.decoders.base import DecoderOptions, DerivedList, System
from moses_ext.decoders.derivations import Links
from moses_ext.ini.initial import initial_ini
from moses_ext.ini.parsing import MosesIni
from moses_ext.model.opening import Model
from moses_ext.subwords.cutting import PieceCutter, joined
from moses_ext.subwords.roles import CUTTER, PREFIX
from moses_ext.subwords.sentences import CutSentence
from moses_ext.tables.sentence import SentenceTable, TableMaker
from moses_ext.translation.decoder_choice import open_decoder
from tuning import NbestList, Search


class JoinedList:
    """A list whose pieces are joined into words. Of the entries that then read the same, the best stays."""

    def __init__(self, sentence: CutSentence, decoded: DerivedList) -> None:
        self._sentence, self._decoded = sentence, decoded
        rows: dict[str, int] = {}
        for row in range(len(decoded.nbest)):
            tokens, _ = self._joined(row)
            rows.setdefault(" ".join(tokens), row)
        self._rows = list(rows.values())
        self.nbest: NbestList = replace(decoded.nbest.take(self._rows), hypotheses=list(rows))

    def links(self, entry: int) -> Links:
        """Between the words whose pieces are linked."""
        row = self._rows[entry]
        source_places = self._sentence.places
        _, target_places = self._joined(row)
        return list({(source_places[source], target_places[target]) for source, target in self._decoded.links(row)})

    def _joined(self, row: int) -> tuple[list[str], list[int]]:
        pieces = [piece for piece in self._decoded.nbest.hypotheses[row].split(" ") if piece]
        return joined(pieces, self._sentence.sealed)


class SubwordSystem:
    """It has the search settings of `word_ini`, over its own index and language model, and no source context."""

    def __init__(self, model: Model, word_ini: MosesIni, options: DecoderOptions) -> None:
        pieces = model.with_roles_from(PREFIX)
        columns = replace(model.columns, encoders=(), context_features=())
        ini = replace(initial_ini(columns), sections=word_ini.sections)
        assert pieces.language_model
        self.initial_weights = ini.column_weights()
        self._cutter = PieceCutter.load(model.part(CUTTER))
        self._language_model = pieces.language_model
        self._table_maker = TableMaker(pieces.index, (), columns, pieces.pair_filter, pieces.provenance)
        self._decoder = open_decoder(pieces, System(ini, model.absolute_folder, self._language_model), options)

    def decode(self, word_tables: Sequence[SentenceTable], search: Search, nbest: int) -> list[JoinedList]:
        sentences = [CutSentence.of(table, self._cutter) for table in word_tables]
        lists = self._decoder.derive(map(self._table, sentences), search, nbest)
        return [JoinedList(sentence, decoded) for sentence, decoded in zip(sentences, lists, strict=True)]

    def log_probability(self, hypothesis: str) -> float:
        """Of any translation, under the language model of pieces."""
        return float(self._language_model.sentence_scores(self._cutter.cut_all(hypothesis.split())).sum())

    def _table(self, sentence: CutSentence) -> SentenceTable:
        return replace(self._table_maker.table(sentence.pieces, ()), constraints=sentence.constraints)
