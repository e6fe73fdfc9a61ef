"""`translate`: raw lines in, detokenised and cased lines out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.model.opening import Model, StrPath
from moses_ext.text.limits import check_token_lengths
from moses_ext.text.splitting import split_long
from moses_ext.translation.engine import Engine, Sentences
from moses_ext.translation.features import NbestFeature
from moses_ext.util.parallel import blocks, blocks_as_they_come
from moses_ext.util.progress import log
from tuning import NbestList, Search, mbr_choice

_MOSES_MBR_SIZE = 200


@dataclass(frozen=True)
class Choice:
    """How a sentence's translation is found and picked from its list."""

    search: Search
    nbest: int
    features: Sequence[str]
    use_scorer: bool
    mbr: bool | None

    def lists(self, engine: Engine, sentences: Sentences) -> list[NbestList]:
        tables = engine.tables(sentences)
        return engine.with_features(tables, engine.decoder.decode(tables, self.search, self.nbest), self.features)

    def best(self, engine: Engine, nbest: NbestList) -> int:
        if self.use_scorer and engine.model.scorer:
            return engine.model.scorer.choose(nbest, self.mbr)
        scale = engine.system.ini.number("mbr-scale", 1)
        return mbr_choice(nbest.hypotheses, nbest.totals, scale, self.nbest) if self.mbr else 0


class Translator:
    """Translates with the search settings, list size and MBR choice that the model was tuned with, unless told.

    Without `rerank`, the linear search weights decide alone, as they would in a stock Moses.
    """

    def __init__(
        self,
        model: StrPath,
        options: DecoderOptions | None = None,
        *,
        nbest: int | None = None,
        mbr: bool | None = None,
        rerank: bool = True,
        features: Sequence[NbestFeature] = (),
    ) -> None:
        self._engine = Engine(Model(model), options or DecoderOptions(), features)
        self._choice = make_choice(self._engine, nbest, mbr, rerank)
        # Loaded now, since a command that changes the model removes the parts that it replaces.
        _ = self._engine.model.source_tokeniser, self._engine.model.detokeniser

    def translate(self, lines: Iterable[str], name: str = "the input") -> Iterator[str]:
        """One line out for each line in. With the embedded decoder each comes without waiting for later input."""
        engine, seen = self._engine, 0
        numbered = (blocks_as_they_come if engine.embedded else blocks)(enumerate(lines, 1), engine.block_size)
        for line, is_known in chain.from_iterable(engine.map(_translate_block, numbered, self._choice, name)):
            seen += is_known
            yield line
        warn_of_training_sentences(seen, name)


def translate(model: StrPath, lines: Iterable[str], options: DecoderOptions | None = None) -> list[str]:
    return list(Translator(model, options).translate([lines] if isinstance(lines, str) else lines))


def make_choice(engine: Engine, nbest: int | None = None, mbr: bool | None = None, rerank: bool = True) -> Choice:
    ini, tuned, scorer = engine.system.ini, engine.model.manifest.tuned, engine.model.scorer
    weights = ini.column_weights()
    if mbr is None and ini.switch("minimum-bayes-risk"):
        mbr = True
    if not (tuned and scorer and rerank):
        size = nbest or (ini.integer("mbr-size", _MOSES_MBR_SIZE, least=1) if mbr else 1)
        return Choice(Search(weights, None), size, (), False, mbr)

    if missing := [name for name in tuned.features if name not in engine.feature_names()]:
        raise InputError(
            f"{engine.model.folder} was tuned with the feature(s) {', '.join(missing)}. "
            "Pass them to Translator, or tune again."
        )
    if scorer.in_search and not engine.embedded:
        log.info("Moses searches with linear weights only, so the network reranks its lists.")
    network = scorer.dense(tuple(weights)) if scorer.in_search and engine.embedded else None
    return Choice(Search(weights, network), nbest or tuned.nbest, tuned.features, True, mbr)


def is_training_sentence(model: Model, tokens: Sequence[str]) -> bool:
    return bool(model.manifest.context) and model.index.has_sentence(tokens)


def warn_of_training_sentences(count: int, name: object) -> None:
    if count:
        log.warning(
            "%d sentence(s) of %s occur in the training data. A cosine of 1 flatters the context feature there.",
            count,
            name,
        )


def _translate_block(engine: Engine, block: list[tuple[int, str]], choice: Choice, name: str) -> list[tuple[str, bool]]:
    """Each line's translation, and whether the line is a training sentence."""
    model = engine.model
    sources = [model.source_tokeniser.tokenise(line) for _, line in block]
    for (number, _), source in zip(block, sources, strict=True):
        check_token_lengths(source.tokens, name, number)
    pieces = [[tuple(piece) for piece in split_long(source.tokens) if piece] for source in sources]
    sentences = list(chain.from_iterable(pieces))
    lists = choice.lists(engine, sentences) if sentences else []
    best = (nbest.hypotheses[choice.best(engine, nbest)] for nbest in lists)
    return [
        (
            model.detokeniser.restore(
                [word for text in islice(best, len(own)) for word in text.split(" ") if word], source
            ),
            is_training_sentence(model, source.tokens),
        )
        for source, own in zip(sources, pieces, strict=True)
    ]
