"""A pretrained model as a source of candidates. It works on raw text, so sentences are written out and read back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from moses_ext.decoders.derivations import Links
from moses_ext.model.opening import Model
from moses_ext.neural.links import links_by_strength
from moses_ext.neural.pretrained import Pretrained
from moses_ext.tables.sentence import SentenceTable
from moses_ext.text.fixed.codec import FixedCodec
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.learned.slots import CLASS_TOKENS
from moses_ext.translation.binding import Binding
from moses_ext.translation.features import language_model_scores, overlap_with
from moses_ext.translation.source_names import PRETRAINED_NAMES
from moses_ext.translation.sources import CandidateList, Proposal
from moses_ext.util.parallel import thread_map
from tuning import NbestList, agreement

_FORWARD_SCORE = 2  # The column of p(e|f).
_PREFERENCE_FOR_THE_DIAGONAL = 0.01


@dataclass(frozen=True)
class PretrainedSource:
    """Only the first column is its own entries' alone: scoring a whole list would take it seconds."""

    model: Model
    pretrained: Pretrained
    binding: Binding
    threads: int | None
    names = PRETRAINED_NAMES

    def propose(self, lists: Sequence[CandidateList]) -> Iterator[Proposal]:
        return thread_map(self._proposal, lists, self.threads)

    def _proposal(self, candidates: CandidateList) -> Proposal:
        table, is_allowed = candidates.table, self.binding.check_for(candidates)
        source_text = self._text_of(table)
        scores: dict[str, float] = {}
        own: dict[str, Links] = {}
        for text, score in self.pretrained.translate(source_text).items():
            tokens = self._tokens_of(text, source_text)
            scores.setdefault(" ".join(tokens), score)
            links = _links(table, tokens, text)
            if tokens and links is not None and is_allowed(tokens, partial(list, links)):
                own.setdefault(" ".join(tokens), links)
        hypotheses = list(dict.fromkeys([*own, *candidates.nbest.hypotheses]))
        columns: list[ArrayLike] = [
            [scores.get(hypothesis, np.nan) - max(scores.values()) for hypothesis in hypotheses],
            overlap_with(list(scores), [1 / len(scores)] * len(scores), hypotheses),
            agreement(hypotheses, candidates.nbest),
            language_model_scores(self.model.language_model, hypotheses),
        ]
        features = np.column_stack(columns)
        return Proposal(
            NbestList(hypotheses, features, np.zeros(len(hypotheses)), self.names, absent=np.isnan(features)),
            links=lambda row: own[hypotheses[row]],
            origins=lambda row: ["pretrained model"] if hypotheses[row] in scores else [],
        )

    @cached_property
    def _usual_codec(self) -> FixedCodec:
        """For text that the user has tokenised, by rules that can only be guessed."""
        return FixedCodec(Tokeniser(self.model.src_lang), Tokeniser(self.model.tgt_lang))

    def _text_of(self, table: SentenceTable) -> str:
        codec = self._usual_codec if self.model.manifest.tokenized else self.model.codec
        readable = codec.readable(table.tokens, is_source=True)
        if table.written:
            return "".join(" " * word.startswith(" ") + own for word, own in zip(readable, table.written, strict=True))
        text = "".join(readable)
        return text[:1].upper() + text[1:]

    def _tokens_of(self, text: str, source_text: str) -> Sequence[str]:
        if not self.model.manifest.tokenized:
            return self.model.codec.reference_tokens(text, source_text)
        line, known = self._usual_codec.target.tokenise(text), self.binding.native_words
        return [cased if cased in known else token for token, cased in zip(line.tokens, line.cased, strict=True)]


def _links(table: SentenceTable, tokens: Sequence[str], text: str) -> Links | None:
    """By the table's pairs of single words; None if `text` does not show which number or literal went where."""
    assert table.pairs is not None
    given, written = np.array(table.tokens, object), np.array(tokens, object)
    strengths = np.zeros((len(tokens), len(given)), np.float32)
    for row in table.pairs.rows_within(tokens).tolist():
        source, target, scores, *_ = table.pairs.pair(row)
        if len(source) == len(target) == 1:
            strengths[np.ix_(written == target[0], given == source[0])] = np.exp(scores[_FORWARD_SCORE])
    distances = np.abs(np.linspace(0, 1, len(tokens))[:, None] - np.linspace(0, 1, len(given)))
    strengths -= _PREFERENCE_FOR_THE_DIAGONAL * distances
    for token in CLASS_TOKENS:
        sources, targets = np.flatnonzero(given == token).tolist(), np.flatnonzero(written == token).tolist()
        if len(sources) > 1:
            places = {source: text.find(table.written[source]) for source in sources}
            if -1 in places.values() or len(set(places.values())) < len(sources):
                return None
            for given_at, written_at in zip(sorted(sources, key=places.__getitem__), targets, strict=False):
                strengths[written_at, given_at] += 1
    return links_by_strength(table.tokens, tokens, strengths)
