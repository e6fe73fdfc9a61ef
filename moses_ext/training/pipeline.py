"""`train`: from a parallel corpus to a model."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from moses_ext.alignment.links import align
from moses_ext.errors import InputError
from moses_ext.index.building import build_index
from moses_ext.ini.initial import initial_ini
from moses_ext.lm.estimation import estimate_any_size, read_monolingual
from moses_ext.lm.interpolation import best_weight, interpolate
from moses_ext.lm.storage import is_kenlm_binary, read_arpa, save_language_model
from moses_ext.model.editing import Draft, check_destination, editing
from moses_ext.model.manifest import Manifest
from moses_ext.model.opening import Model, StrPath
from moses_ext.native._core import LanguageModel
from moses_ext.text.languages import normalise_language
from moses_ext.text.numbered import NumberedText
from moses_ext.text.recasing import Recaser
from moses_ext.text.testsets import read_references
from moses_ext.text.tokenising import Tokeniser, warn_of_foreign_spelling
from moses_ext.training.parts import Sentences, build_context, build_neural
from moses_ext.training.preparation import CorpusFiles, prepare
from moses_ext.training.settings import TrainingSettings
from moses_ext.util.files import write_text
from moses_ext.util.parallel import thread_count
from moses_ext.util.progress import log


def train(
    out: StrPath,
    *,
    src_lang: str,
    tgt_lang: str,
    src: StrPath | None = None,
    tgt: StrPath | None = None,
    corpus: StrPath | None = None,
    alignment: StrPath | None = None,
    lm: StrPath | None = None,
    mono: StrPath | None = None,
    dev: StrPath | None = None,
    settings: TrainingSettings | None = None,
    threads: int | None = None,
) -> Model:
    """Build a model in `out` from `src` and `tgt`, or from a TSV, TMX or PO `corpus`.

    `lm` is the user's own language model. `mono` is further target text, whose model is mixed in with the
    weight that suits the target text `dev`. A model already in `out` stays until the new one is whole.
    """
    out, settings = Path(out), settings or TrainingSettings()
    if bool(mono) != bool(dev) or (lm and mono):
        raise InputError("--mono needs --dev, target text on which its weight is set, and neither goes with --lm.")
    check_destination(out)
    languages = normalise_language(src_lang), normalise_language(tgt_lang)
    tokenisers = Tokeniser(languages[0], settings.tokenized), Tokeniser(languages[1], settings.tokenized)

    # All input is read and checked before the slow steps start.
    given_lm = read_arpa(Path(lm)) if lm and not is_kenlm_binary(Path(lm)) else None
    if given_lm and not settings.tokenized:
        warn_of_foreign_spelling(given_lm.vocabulary.words(), lm)
    dev_text = _read_dev(Path(dev), tgt_lang, tokenisers[1]) if dev else []
    files = CorpusFiles.of(src, tgt, corpus, alignment)
    text = prepare(
        files, (src_lang, tgt_lang), tokenisers, threads=threads, test_size=settings.internal_test, seed=settings.seed
    )
    mono_text = read_monolingual(Path(mono), tokenisers[1], threads) if mono else None

    with editing(out, Manifest(*languages, "", settings.tokenized, preset=settings.preset)) as draft:
        links = text.alignment or align(
            text.source, text.target, method=settings.aligner, threads=threads, seed=settings.seed
        )
        source, target = NumberedText.of(text.source), NumberedText.of(text.target)
        lm_path = _keep_binary_lm(draft, Path(lm)) if lm and not given_lm else None

        def index_and_language_model() -> None:
            build_index(source, target, links, draft.new_part("index"), settings.extraction(), threads)
            if not lm_path:
                model = given_lm or _estimate_lm(draft, target, mono_text, dev_text, settings.lm_order)
                save_language_model(model, draft.new_part("lm"))

        def context_and_recaser() -> None:
            build_context(draft, text.source, settings)
            if not settings.tokenized:
                Recaser.train(text.cased_target).save(draft.new_part("recaser"))

        _side_by_side(context_and_recaser, index_and_language_model, threads)
        columns = len(settings.context) * len(settings.context_features)
        draft.update(ini=initial_ini(settings.hierarchical, columns, lm_path).text(), lm_from_corpus=not lm)
        build_neural(draft, text.source, text.target, links, settings, threads)
        if text.test_pairs:
            for name, lines in zip(("src", "ref"), zip(*text.test_pairs, strict=True), strict=True):
                write_text(out / f"internal-test.{name}", "".join(f"{' '.join(line.split())}\n" for line in lines))
    log.info("Trained %s on %s sentence pairs.", out, f"{len(source):,}")
    return Model(out)


def _side_by_side(here: Callable[[], None], beside: Callable[[], None], threads: int | None) -> None:
    """`here` stays on this thread, where Ctrl-C reaches it."""
    if thread_count(threads) == 1:
        beside()
        return here()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(beside)
        here()
        return other.result()


def _read_dev(path: Path, language: str, tokeniser: Tokeniser) -> Sentences:
    sentences = [line.tokens for line in map(tokeniser.tokenise, read_references([path], language)[0]) if line.tokens]
    if not sentences:
        raise InputError(f"{path} has no text.")
    return sentences


def _keep_binary_lm(draft: Draft, path: Path) -> str:
    folder = draft.new_part("kenlm")
    folder.mkdir()
    shutil.copyfile(path, folder / "lm.binary")
    log.info("%s is a KenLM binary, so this model decodes with Moses only (--decoder moses).", path)
    return (folder / "lm.binary").relative_to(draft.folder).as_posix()


def _estimate_lm(
    draft: Draft, target: NumberedText, mono: NumberedText | None, dev: Sentences, order: int
) -> LanguageModel:
    model = estimate_any_size(target, order, draft.work)
    if mono is None:
        return model
    second = estimate_any_size(mono, order, draft.work)
    # Kept so that `add` can mix it with the grown corpus's model.
    save_language_model(second, draft.new_part("mono-lm"))
    weight = best_weight(model, second, dev)
    draft.update(lm_weight=weight)
    log.info("Language models: %.3f of the corpus's and %.3f of the monolingual one.", weight, 1 - weight)
    return interpolate(model, second, weight)
