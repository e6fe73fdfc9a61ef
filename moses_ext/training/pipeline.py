"""`train`: from a parallel corpus to a model."""

import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from moses_ext.alignment.jumps import USUAL_LIMIT, distortion_limit_for
from moses_ext.errors import InputError
from moses_ext.index.lookup import CorpusIndex
from moses_ext.ini.initial import initial_ini
from moses_ext.lm.storage import is_kenlm_binary, read_arpa, save_language_model
from moses_ext.memory.origins import File, OriginList, Standing
from moses_ext.model.draft import Draft
from moses_ext.model.editing import HELD_OUT_DEV, INTERNAL_TEST, INTERNAL_TEST_FILES, check_destination, editing
from moses_ext.model.manifest import Manifest
from moses_ext.model.opening import Model
from moses_ext.native._core import LanguageModel
from moses_ext.subwords.roles import MONO_TEXT
from moses_ext.tables.columns import TableColumns
from moses_ext.text.fixed.tokenising import warn_of_foreign_spelling
from moses_ext.text.languages import language_tag, normalise_language
from moses_ext.training.back_translation import as_lines, back_translated
from moses_ext.training.corpus_files import CorpusFiles, Paths, listed_paths
from moses_ext.training.known_links import with_known_links
from moses_ext.training.language_models import add_language_model, add_monolingual_model, save_monolingual_text
from moses_ext.training.parts import (
    AlignedCorpus,
    add_context,
    add_index,
    add_neural_models,
    add_pretrained,
    add_provenance,
    aligned,
)
from moses_ext.training.preparation import Lines, PreparedCorpus, RawCorpus
from moses_ext.training.remembering import add_entries, add_origins
from moses_ext.training.settings import TrainingSettings
from moses_ext.training.subcorpora import BACK_TRANSLATED
from moses_ext.training.training_text import TrainingText, read_training_text
from moses_ext.training.unknown_words import add_unknown_words
from moses_ext.training.writing import add_segments, add_writing
from moses_ext.util.files import StrPath
from moses_ext.util.heap import release_freed_memory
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
    names: Sequence[str] = (),
    lm: StrPath | None = None,
    mono: Paths = None,
    dev: StrPath | None = None,
    settings: TrainingSettings | None = None,
    threads: int | None = None,
) -> Model:
    """Build a model in `out` from `src` and `tgt`, and from each bilingual file or folder in `corpus`.

    Each of these is a corpus whose trust is tuned, and `names` names them. `lm` is the user's own language model,
    and `mono` is further target text. The corpora's and its models are mixed as suits the target text `dev`.
    A model already in `out` stays until the new one is whole, and a rerun of an interrupted call reuses what that
    had finished.
    """
    out, settings = Path(out), settings or TrainingSettings()
    if mono and (lm or not (dev or settings.hold_out)):
        raise InputError("--mono needs --dev or --hold-out, on which its weight is set, and does not go with --lm.")
    if settings.back_translate and not mono:
        raise InputError("--back-translate needs --mono, the text to translate.")
    check_destination(out)
    languages = normalise_language(src_lang), normalise_language(tgt_lang)

    # All input is read and checked before the slow steps start.
    given_lm = _read_given_lm(Path(lm), settings) if lm else None
    files = CorpusFiles.of(src, tgt, corpus, alignment)
    given = read_training_text(files, names, (src_lang, tgt_lang), dev, listed_paths(mono), settings, threads)

    tags = [language_tag(language) or language for language in (src_lang, tgt_lang)]
    manifest = Manifest(
        *languages,
        "",
        settings.tokenized,
        preset=settings.preset,
        respell_at_tuning=given.respell_at_tuning,
        align_stems=settings.align_stems,
        subwords=settings.subwords,
        lm_from_corpus=not lm,
        language_tags=tags,
    )
    with editing(out, manifest) as draft:
        add_pretrained(draft, settings)
        text, human = _aligned_text(draft, given, settings, threads)
        pairs, subcorpora = human, given.subcorpora.select(text.rows)
        made_up: Lines = (), ()
        if given.mono and settings.back_translate:
            source, target, links = back_translated(draft, human, given.mono, settings, threads)
            pairs = human.followed_by(source, target, links)
            subcorpora = subcorpora.followed_by(BACK_TRANSLATED, len(source))
            made_up = as_lines(source), as_lines(target)
        add_provenance(draft, subcorpora)
        made_up_origins = OriginList.of_file(File(BACK_TRANSLATED, "", Standing.CORPUS), [0] * len(made_up[0]))
        add_origins(draft, OriginList.joined([files.origins().select(text.rows), made_up_origins]))
        add_entries(draft, files.entries(held_out={source for source, _ in [*text.test_pairs, *text.dev_pairs]}))
        if isinstance(text, RawCorpus):
            add_segments(draft, text, made_up=made_up)
            text = replace(text, written=((), ()))
        mono_text, dev_text = given.mono, given.dev
        del given, files  # they hold every line, and the steps that follow need the memory
        release_freed_memory()

        def index_and_language_model() -> None:
            add_index(draft, pairs, settings.extraction(), threads)
            if mono_text:
                add_monolingual_model(draft, mono_text, settings.lm_order)
            if mono_text and settings.subwords:
                draft.add_part(MONO_TEXT, partial(save_monolingual_text, mono_text))
            if given_lm is None:
                add_language_model(draft, pairs.target, subcorpora, settings.lm_order, dev_text)
            else:
                _keep_given_lm(draft, given_lm)

        def context_and_writing() -> None:
            add_context(draft, pairs.source, pairs.key, settings)
            if isinstance(text, RawCorpus):
                add_writing(draft, text, human)
                add_unknown_words(draft, text, human)

        _side_by_side(context_and_writing, index_and_language_model, threads)
        add_neural_models(draft, pairs, settings, threads)
        for role, held_out in ((INTERNAL_TEST, text.test_pairs), (HELD_OUT_DEV, text.dev_pairs)):
            if held_out:
                draft.add_part(role, partial(_write_held_out, held_out))
        set_initial_ini(draft, settings.hierarchical)
    log.info("Trained %s on %s sentence pairs.", out, f"{len(pairs.source):,}")
    return Model(out)


def set_initial_ini(draft: Draft, hierarchical: bool) -> None:
    """The untuned system for the draft's context and language model."""
    manifest, lm_path = draft.manifest, None
    if "kenlm" in manifest.parts:
        lm_path = (draft.path("kenlm") / _KENLM_FILE).relative_to(draft.folder).as_posix()
    columns = TableColumns(manifest.context, manifest.context_features, hierarchical, corpora=manifest.corpora)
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


def _aligned_text(
    draft: Draft, given: TrainingText, settings: TrainingSettings, threads: int | None
) -> tuple[PreparedCorpus, AlignedCorpus]:
    """Without the pairs that the links show to be misaligned."""
    text = given.text
    links = text.alignment or aligned(draft, text.source, text.target, settings.aligner, settings.seed, threads)
    is_sound = given.selection.well_aligned(given.files, text.rows, text.source, text.target, links, threads)
    if not is_sound.all():
        text, links = text.only(is_sound), links.select(is_sound)
    if isinstance(text, RawCorpus):
        links = with_known_links(links, text)
    return text, AlignedCorpus(text.source, text.target, links)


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


def _write_held_out(pairs: Sequence[tuple[str, str]], folder: Path) -> None:
    for name, lines in zip(INTERNAL_TEST_FILES, zip(*pairs, strict=True), strict=True):
        (folder / name).write_bytes("".join(f"{' '.join(line.split())}\n" for line in lines).encode())
