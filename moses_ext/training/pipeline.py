"""`train`: from a parallel corpus to a model."""

import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from moses_ext.alignment.jumps import USUAL_LIMIT, distortion_limit_for
from moses_ext.errors import InputError
from moses_ext.index.lookup import CorpusIndex
from moses_ext.ini.initial import initial_ini
from moses_ext.lm.estimation import read_monolingual
from moses_ext.lm.storage import is_kenlm_binary, read_arpa, save_language_model
from moses_ext.model.draft import Draft
from moses_ext.model.editing import INTERNAL_TEST, INTERNAL_TEST_FILES, check_destination, editing
from moses_ext.model.manifest import Manifest
from moses_ext.model.opening import Model
from moses_ext.native._core import LanguageModel
from moses_ext.tables.columns import TableColumns
from moses_ext.text.batches import map_lines
from moses_ext.text.fixed.tokenising import Tokeniser, warn_of_foreign_spelling
from moses_ext.text.languages import language_tag, normalise_language
from moses_ext.text.numbered import NumberedText
from moses_ext.text.testsets import read_references
from moses_ext.training.corpus_files import CorpusFiles, Paths, listed_paths
from moses_ext.training.known_links import with_known_links
from moses_ext.training.parts import (
    AlignedCorpus,
    Sentences,
    add_context,
    add_index,
    add_language_model,
    add_monolingual_model,
    add_neural_models,
    aligned,
)
from moses_ext.training.preparation import PreparedCorpus, RawCorpus, prepare_fixed, prepare_raw
from moses_ext.training.settings import TrainingSettings
from moses_ext.training.writing import add_writing
from moses_ext.util.files import StrPath
from moses_ext.util.parallel import thread_count
from moses_ext.util.progress import log

_KENLM_FILE = "lm.binary"


def train(
    out: StrPath,
    *,
    src_lang: str,
    tgt_lang: str,
    src: Paths = None,
    tgt: Paths = None,
    corpus: Paths = None,
    alignment: Paths = None,
    lm: StrPath | None = None,
    mono: Paths = None,
    dev: StrPath | None = None,
    settings: TrainingSettings | None = None,
    threads: int | None = None,
) -> Model:
    """Build a model in `out` from `src` and `tgt`, and from each bilingual file or folder in `corpus`.

    `lm` is the user's own language model. `mono` is further target text, whose model is mixed in with the
    weight that suits the target text `dev`. A model already in `out` stays until the new one is whole, and a
    rerun of an interrupted call reuses what that had finished.
    """
    out, settings = Path(out), settings or TrainingSettings()
    if bool(mono) != bool(dev) or (lm and mono):
        raise InputError("--mono needs --dev, target text on which its weight is set, and neither goes with --lm.")
    check_destination(out)
    languages = normalise_language(src_lang), normalise_language(tgt_lang)

    # All input is read and checked before the slow steps start.
    given_lm = _read_given_lm(Path(lm), settings) if lm else None
    dev_lines = read_references([Path(dev)], tgt_lang, src_lang)[0] if dev else []
    text, tokenise = _prepare(CorpusFiles.of(src, tgt, corpus, alignment), (src_lang, tgt_lang), settings, threads)
    dev_text = list(filter(None, tokenise(dev_lines))) if dev else []
    if dev and not dev_text:
        raise InputError(f"{dev} has no text.")
    mono_text = read_monolingual(listed_paths(mono), tokenise) if mono else None

    tags = [language_tag(language) or language for language in (src_lang, tgt_lang)]
    manifest = Manifest(
        *languages, "", settings.tokenized, preset=settings.preset, lm_from_corpus=not lm, language_tags=tags
    )
    with editing(out, manifest) as draft:
        links = text.alignment or aligned(draft, text.source, text.target, settings.aligner, settings.seed, threads)
        if isinstance(text, RawCorpus):
            links = with_known_links(links, text)
        pairs = AlignedCorpus(NumberedText.of(text.source), NumberedText.of(text.target), links)

        def index_and_language_model() -> None:
            add_index(draft, pairs, settings.extraction(), threads)
            if mono_text:
                add_monolingual_model(draft, mono_text, settings.lm_order)
            if given_lm is None:
                add_language_model(draft, pairs.target, settings.lm_order, dev_text)
            else:
                _keep_given_lm(draft, given_lm)

        def context_and_writing() -> None:
            add_context(draft, text.source, pairs.key, settings)
            if isinstance(text, RawCorpus):
                add_writing(draft, text, pairs)

        _side_by_side(context_and_writing, index_and_language_model, threads)
        add_neural_models(draft, pairs, settings, threads)
        if text.test_pairs:
            draft.add_part(INTERNAL_TEST, partial(_write_internal_test, text.test_pairs))
        set_initial_ini(draft, settings.hierarchical)
    log.info("Trained %s on %s sentence pairs.", out, f"{len(pairs.source):,}")
    return Model(out)


def set_initial_ini(draft: Draft, hierarchical: bool) -> None:
    """The untuned system for the draft's context and language model."""
    manifest, lm_path = draft.manifest, None
    if "kenlm" in manifest.parts:
        lm_path = (draft.path("kenlm") / _KENLM_FILE).relative_to(draft.folder).as_posix()
    columns = TableColumns(manifest.context, manifest.context_features, hierarchical)
    # A system on the user's own tokens starts as Moses's would, so that the two can be compared.
    limit = USUAL_LIMIT if manifest.tokenized else distortion_limit_for(CorpusIndex(draft.path("index")).alignment)
    draft.update(ini=initial_ini(columns, lm_path, limit).text())


def _side_by_side(here: Callable[[], None], beside: Callable[[], None], threads: int | None) -> None:
    """`here` stays on this thread, where Ctrl-C reaches it."""
    if thread_count(threads) == 1:
        beside()
        here()
        return
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(beside)
        here()
        other.result()


def _prepare(
    files: CorpusFiles, languages: tuple[str, str], settings: TrainingSettings, threads: int | None
) -> tuple[PreparedCorpus, Callable[[Sequence[str]], Sentences]]:
    """The corpus, and a function that tokenises further lines of the target language alike."""
    test_size, seed = settings.internal_test, settings.seed
    if not settings.tokenized:
        raw = prepare_raw(files, languages, threads=threads, test_size=test_size, seed=seed)
        return raw, partial(map_lines, raw.rules.monolingual_tokens, description="Tokenising", threads=threads)
    source, target = Tokeniser(languages[0], tokenized=True), Tokeniser(languages[1], tokenized=True)
    text = prepare_fixed(files, languages, (source, target), threads=threads, test_size=test_size, seed=seed)
    return text, lambda lines: [target.tokenise(line).tokens for line in lines]


def _read_given_lm(path: Path, settings: TrainingSettings) -> LanguageModel | Path:
    """A KenLM binary stays a path, since only Moses can read it."""
    if is_kenlm_binary(path):
        log.info("%s is a KenLM binary, so this model decodes with Moses only (--decoder moses).", path)
        return path
    model = read_arpa(path)
    if not settings.tokenized:
        warn_of_foreign_spelling(model.vocabulary.words(), path)
    return model


def _keep_given_lm(draft: Draft, given: LanguageModel | Path) -> None:
    if isinstance(given, Path):
        draft.add_part("kenlm", lambda folder: shutil.copyfile(given, folder / _KENLM_FILE))
    else:
        draft.add_part("lm", partial(save_language_model, given))


def _write_internal_test(pairs: Sequence[tuple[str, str]], folder: Path) -> None:
    for name, lines in zip(INTERNAL_TEST_FILES, zip(*pairs, strict=True), strict=True):
        (folder / name).write_bytes("".join(f"{' '.join(line.split())}\n" for line in lines).encode())
