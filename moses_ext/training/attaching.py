"""`attach`: a model whose tables, language models and weights are those of a user's Moses system."""

import math
from collections import Counter, defaultdict
from itertools import chain, islice
from pathlib import Path

from moses_ext.decoders.base import System
from moses_ext.errors import InputError
from moses_ext.index.building import build_index
from moses_ext.index.lookup import CorpusIndex, Extraction
from moses_ext.ini.parsing import Feature, MosesIni
from moses_ext.ini.support import PER_SENTENCE_PHRASES, PER_SENTENCE_RULES, TEXT_TABLE, check_supported
from moses_ext.ini.user import check_attachable, read_user_ini
from moses_ext.model.editing import check_destination, editing
from moses_ext.model.manifest import Manifest
from moses_ext.model.opening import Model, StrPath
from moses_ext.tables.reading import existing_file
from moses_ext.text.languages import normalise_language
from moses_ext.text.numbered import NumberedText
from moses_ext.text.reading import iter_lines, read_bytes
from moses_ext.text.tokenising import Tokeniser
from moses_ext.text.truecasing import Truecaser
from moses_ext.training.parts import Sentences, build_context, build_neural
from moses_ext.training.preparation import CorpusFiles, prepare
from moses_ext.training.settings import TrainingSettings
from moses_ext.util.progress import log

CONTEXT_TABLE = "Context0"
# For a pair of the user's table that the corpus does not give: no likeness, and a small probability.
_FILL = {"cosine": 0.0, "weighted": round(math.log(1e-5), 2)}
_LONGEST_SENTENCE = 255  # what the index can hold; the user has cleaned the corpus already
_SAMPLED_LINES, _SAMPLE_STEP = 50_000, 100
_CASED_SHARE = 0.001


def attach(
    out: StrPath,
    *,
    moses_ini: StrPath,
    src_lang: str,
    tgt_lang: str,
    src: StrPath,
    tgt: StrPath,
    alignment: StrPath,
    truecase_model: StrPath | None = None,
    settings: TrainingSettings | None = None,
    threads: int | None = None,
) -> Model:
    """Build a model in `out` around `moses_ini`, whose files stay where they are.

    `src`, `tgt` and `alignment` are the tokenised corpus that the system was trained on. The context scores start
    with a weight of 0, so until it is tuned the model translates as the system does. Of `settings`, those for
    context, neural models and `tokenized` apply.
    """
    out, settings = Path(out), settings or TrainingSettings()
    if truecase_model and settings.tokenized:
        raise InputError("--tokenized uses the text as it is, so it does not go with --truecase-model.")
    check_destination(out)
    languages = normalise_language(src_lang), normalise_language(tgt_lang)
    ini = read_user_ini(Path(moses_ini))
    check_attachable(ini)
    sample, ini = _sample_pairs(ini), _with_context(ini, settings)
    if truecase_model:
        Truecaser(Path(truecase_model))
    as_given = Tokeniser(src_lang, tokenized=True), Tokeniser(tgt_lang, tokenized=True)
    files = CorpusFiles.of(src, tgt, None, alignment)
    text = prepare(files, languages, as_given, threads=threads, max_tokens=_LONGEST_SENTENCE)
    assert text.alignment

    with editing(out, Manifest(*languages, ini.text(), settings.tokenized, True, settings.preset)) as draft:
        # Moses drops a pair that the joined table lacks, and only a text table tells us which pairs to fill in.
        limit = settings.rule_limit if ini.first_table().kind == TEXT_TABLE else 0
        source, target, index = NumberedText.of(text.source), NumberedText.of(text.target), draft.new_part("index")
        build_index(source, target, text.alignment, index, Extraction(ini.hierarchical, pair_limit=limit), threads)
        _compare(sample, CorpusIndex(index), files)
        build_context(draft, text.source, settings)
        if not settings.tokenized and (models := _truecasers(text.source, text.target, truecase_model)):
            (folder := draft.new_part("truecaser")).mkdir()
            for side, model in models.items():
                (folder / side).write_bytes(model)
        build_neural(draft, text.source, text.target, text.alignment, settings, threads)
    log.info("Attached %s to %s, with %s sentence pairs.", out, moses_ini, f"{len(source):,}")
    try:
        check_supported(ini)
    except InputError as error:
        log.info("%s", error)
    return Model(out)


def _with_context(ini: MosesIni, settings: TrainingSettings) -> MosesIni:
    fill = [_FILL[feature] for _ in settings.context for feature in settings.context_features]
    if not fill:
        return ini
    if any(feature.name == CONTEXT_TABLE for feature in ini.features):
        raise InputError(f"{ini.origin} has a feature named {CONTEXT_TABLE}, as the context scores are. Rename it.")
    table = Feature(PER_SENTENCE_RULES if ini.hierarchical else PER_SENTENCE_PHRASES, CONTEXT_TABLE)
    args = {"num-features": len(fill), "table-limit": 0, "input-factor": 0, "output-factor": 0}
    return ini.with_joined_table(table.with_args({**args, "fill": ",".join(map(str, fill))}), [0.0] * len(fill))


def _sample_pairs(ini: MosesIni) -> list[tuple[list[str], list[str]]]:
    """Some pairs without gaps from the start of a text table."""
    table = ini.first_table()
    if table.kind != TEXT_TABLE or not (named := System(ini).path(table)):
        return []
    path, pairs = existing_file(named), []
    for number, line in islice(enumerate(iter_lines(path), 1), 0, _SAMPLED_LINES, _SAMPLE_STEP):
        source, target, scores, *more = [field.split() for field in f"{line}||||||".split("|||")]
        if not source:
            continue
        if len(scores) != len(ini.columns(table)):
            raise InputError(
                f"{path}, line {number}: expected 'source ||| target ||| scores' with the "
                f"{len(ini.columns(table))} scores that {ini.origin} gives {table.name}."
            )
        if ini.hierarchical:
            if source[-1:] != ["[X]"] or target[-1:] != ["[X]"]:
                raise InputError(
                    f"{path}, line {number}: rules with labels other than [X] are not supported. "
                    "`tune` on the moses.ini itself works, without source context."
                )
            if len(more) > 2 and more[2]:
                raise InputError(
                    f"{path}, line {number}: rules with sparse features are not supported. "
                    "`tune` on the moses.ini itself works, without source context."
                )
            source, target = source[:-1], target[:-1]
        if "[X][X]" not in source:
            pairs.append((source, target))
    return pairs


def _compare(sample: list[tuple[list[str], list[str]]], index: CorpusIndex, files: CorpusFiles) -> None:
    def is_found(source: list[str], target: list[str]) -> bool:
        pairs = index.lookup(source)
        return any(pairs.pair(row)[:2] == (source, target) for row in range(len(pairs)))

    if (found := sum(is_found(*pair) for pair in sample)) < len(sample) / 2:
        log.warning(
            "%s give only %d of %d pairs sampled from the system's table, so most pairs get no context scores. "
            "Give the corpus and alignment that it was trained on, tokenised and cased as they were then.",
            files,
            found,
            len(sample),
        )


def _truecasers(source: Sentences, target: Sentences, given: StrPath | None) -> dict[str, bytes]:
    """Moses truecasing models for the sides that have capitals. The target's prepares references for `tune`."""
    models = {}
    if given:
        models["source"] = read_bytes(Path(given))
    elif _is_cased(source):
        log.warning("The source has capitals, so input keeps its case. If it was truecased, add --truecase-model.")
        models["source"] = b""
    if _is_cased(target):
        models["target"] = _usual_spellings(target) if given else b""
    return models


def _is_cased(sentences: Sentences) -> bool:
    capitals = sum(any(word != word.lower() and "&#x" not in word for word in words) for words in sentences)
    return capitals > _CASED_SHARE * len(sentences)


def _usual_spellings(sentences: Sentences) -> bytes:
    spellings = defaultdict(list)
    for word, count in Counter(chain.from_iterable(sentences)).most_common():
        spellings[word.lower()].append(f"{word} ({count})")
    return "".join(f"{' '.join(forms)}\n" for forms in spellings.values()).encode()
