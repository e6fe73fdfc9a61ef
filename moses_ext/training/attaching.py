"""`attach`: a model whose tables, language models and weights are those of a user's Moses system."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from moses_ext.decoders.base import System
from moses_ext.errors import InputError
from moses_ext.index.lookup import CorpusIndex, Extraction
from moses_ext.ini.initial import with_context_table
from moses_ext.ini.parsing import MosesIni
from moses_ext.ini.support import TEXT_TABLE, check_supported
from moses_ext.ini.user import check_attachable, read_user_ini
from moses_ext.model.editing import check_destination, editing
from moses_ext.model.manifest import Manifest
from moses_ext.model.opening import Model
from moses_ext.tables.columns import TableColumns
from moses_ext.tables.reading import existing_file
from moses_ext.text.fixed.fitting import fitting_tokeniser
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.fixed.truecasing import Truecaser
from moses_ext.text.languages import normalise_language
from moses_ext.text.reading import iter_lines, read_bytes
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.parts import AlignedCorpus, Sentences, add_context, add_index, add_neural_models, add_pretrained
from moses_ext.training.preparation import prepare_fixed
from moses_ext.training.selection import Selection
from moses_ext.training.settings import TrainingSettings
from moses_ext.util.files import StrPath
from moses_ext.util.progress import log

_LONGEST_SENTENCE = 255  # what the index can hold; the user has cleaned the corpus already
_SAMPLED_LINES, _SAMPLE_STEP = 50_000, 100
_TABLE_FIELDS = 6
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
    sample = _sample_pairs(ini)
    columns = TableColumns(settings.context, settings.context_features, ini.hierarchical, context_only=True)
    ini = with_context_table(ini, columns)
    if truecase_model:
        Truecaser(Path(truecase_model))  # refuses a bad file before the slow steps
    as_given = Tokeniser(src_lang, tokenized=True), Tokeniser(tgt_lang, tokenized=True)
    files = CorpusFiles.of(src, tgt, None, alignment)
    text = prepare_fixed(files, files.read(*languages), as_given, Selection(max_tokens=_LONGEST_SENTENCE), threads)
    assert text.alignment

    corpus = AlignedCorpus(text.source, text.target, text.alignment)
    # Moses drops a pair that the joined table lacks, and only a text table tells us which pairs to fill in.
    limit = settings.rule_limit if ini.first_table().kind == TEXT_TABLE else 0

    manifest = Manifest(*languages, ini.text(), settings.tokenized, attached=True, preset=settings.preset)
    if not settings.tokenized:
        manifest = replace(manifest, moses_tokeniser=fitting_tokeniser(languages, [text.source, text.target]))
        log.info("Input will be cut as by %s, which fits the corpus best.", manifest.moses_tokeniser)
    with editing(out, manifest) as draft:
        add_pretrained(draft, settings)
        add_index(draft, corpus, Extraction(ini.hierarchical, pair_limit=limit), threads)
        _warn_if_other_corpus(sample, CorpusIndex(draft.path("index")), files)
        add_context(draft, text.source, corpus.key, settings)
        truecasers = {} if settings.tokenized else _truecasers(text.source, text.target, truecase_model)
        if truecasers:
            draft.add_part("truecaser", partial(_write_files, truecasers))
        add_neural_models(draft, corpus, settings, threads)
    log.info("Attached %s to %s, with %s sentence pairs.", out, moses_ini, f"{len(corpus.source):,}")
    try:
        check_supported(ini)
    except InputError as error:
        log.info("%s", error)
    return Model(out)


def _sample_pairs(ini: MosesIni) -> list[tuple[list[str], list[str]]]:
    """Some pairs without gaps from the start of a text table."""
    table = ini.first_table()
    named = System(ini).path(table)
    if table.kind != TEXT_TABLE or not named:
        return []
    path, pairs = existing_file(named), []
    for number, line in islice(enumerate(iter_lines(path), 1), 0, _SAMPLED_LINES, _SAMPLE_STEP):
        fields = [field.split() for field in line.split("|||")]
        missing: list[list[str]] = [[]] * (_TABLE_FIELDS - len(fields))
        source, target, scores, _links, _counts, sparse = (fields + missing)[:_TABLE_FIELDS]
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
            if sparse:
                raise InputError(
                    f"{path}, line {number}: rules with sparse features are not supported. "
                    "`tune` on the moses.ini itself works, without source context."
                )
            source, target = source[:-1], target[:-1]
        if "[X][X]" not in source:
            pairs.append((source, target))
    return pairs


def _warn_if_other_corpus(sample: list[tuple[list[str], list[str]]], index: CorpusIndex, files: CorpusFiles) -> None:
    def is_found(source: list[str], target: list[str]) -> bool:
        pairs = index.lookup(source)
        return any(pairs.pair(row)[:2] == (source, target) for row in range(len(pairs)))

    shared = sum(is_found(*pair) for pair in sample)
    if shared < len(sample) / 2:
        log.warning(
            "%s give only %d of %d pairs sampled from the system's table, so most pairs get no context scores. "
            "Give the corpus and alignment that it was trained on, tokenised and cased as they were then.",
            files,
            shared,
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


def _write_files(contents: dict[str, bytes], folder: Path) -> None:
    for name, content in contents.items():
        (folder / name).write_bytes(content)


def _is_cased(sentences: Sentences) -> bool:
    capitals = sum(any(word != word.lower() and "&#x" not in word for word in words) for words in sentences)
    return capitals > _CASED_SHARE * len(sentences)


def _usual_spellings(sentences: Sentences) -> bytes:
    spellings = defaultdict(list)
    for word, count in Counter(chain.from_iterable(sentences)).most_common():
        spellings[word.lower()].append(f"{word} ({count})")
    return "".join(f"{' '.join(forms)}\n" for forms in spellings.values()).encode()
