"""All the text that `train` is given, read and tokenised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.lm.estimation import read_monolingual
from moses_ext.text.batches import map_lines
from moses_ext.text.fixed.tokenising import Tokeniser
from moses_ext.text.languages import normalise_language
from moses_ext.text.numbered import NumberedText
from moses_ext.text.testsets import read_references
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.grouping import found_groups
from moses_ext.training.preparation import Lines, PreparedCorpus, Sentences, prepare_fixed, prepare_raw
from moses_ext.training.respelling import in_spelling_of
from moses_ext.training.selection import Selection
from moses_ext.training.settings import TrainingSettings
from moses_ext.training.subcorpora import BACK_TRANSLATED, Subcorpora
from moses_ext.util.files import StrPath
from moses_ext.util.progress import log


@dataclass(frozen=True)
class TrainingText:
    files: CorpusFiles
    selection: Selection
    text: PreparedCorpus
    subcorpora: Subcorpora
    """For every line that was read; `text.rows` picks those of its pairs."""
    dev: Sentences
    """Target text: the user's, or else that of the held-out pairs. Empty if there is neither."""
    mono: NumberedText | None
    respell_at_tuning: bool


def read_training_text(
    files: CorpusFiles,
    names: Sequence[str],
    languages: tuple[str, str],
    dev: StrPath | None,
    mono: Sequence[Path],
    settings: TrainingSettings,
    threads: int | None,
) -> TrainingText:
    names = files.names([names] if isinstance(names, str) else names)
    # Pairs that were back-translated elsewhere are a corpus like any other, with a share of the language model.
    names = [f"{name} (given)" if name == BACK_TRANSLATED else name for name in names]
    dev_lines = read_references([Path(dev)], languages[1], languages[0])[0] if dev else []
    source, target = files.read(*languages)

    subcorpora = Subcorpora.in_order(names, [rows.stop - rows.start for rows in files.rows])
    if len(names) == 1 and settings.provenance and (dev or settings.hold_out or settings.respell):
        subcorpora = found_groups(target, settings.seed)
    respell_at_tuning = False
    if settings.respell and dev and not files.alignments:  # the user's links count the tokens as they were written
        target = in_spelling_of(dev_lines, source, target, subcorpora, normalise_language(languages[1]))
    elif settings.respell and (settings.tokenized or settings.back_translate):
        log.warning("Nothing is respelled: with --tokenized or --back-translate that needs --dev, and no --alignment.")
    else:
        respell_at_tuning = settings.respell
    if not settings.provenance:
        subcorpora = Subcorpora.single(len(source))

    selection = Selection(settings.internal_test, settings.hold_out, settings.keep_noise, settings.seed)
    text, tokenise = _prepare(files, (source, target), languages, selection, settings.tokenized, threads)
    dev_lines = dev_lines or [reference for _, reference in text.dev_pairs]
    dev_text = list(filter(None, tokenise(dev_lines))) if dev_lines else []
    if dev and not dev_text:
        raise InputError(f"{dev} has no text.")
    mono_text = read_monolingual(mono, tokenise) if mono else None
    return TrainingText(files, selection, text, subcorpora, dev_text, mono_text, respell_at_tuning)


def _prepare(
    files: CorpusFiles,
    lines: Lines,
    languages: tuple[str, str],
    selection: Selection,
    tokenized: bool,
    threads: int | None,
) -> tuple[PreparedCorpus, Callable[[Sequence[str]], Sentences]]:
    """The corpus, and a function that tokenises further lines of the target language alike."""
    if not tokenized:
        raw = prepare_raw(files, lines, languages, selection, threads)
        return raw, partial(map_lines, raw.rules.monolingual_tokens, description="Tokenising", threads=threads)
    source, target = Tokeniser(languages[0], tokenized=True), Tokeniser(languages[1], tokenized=True)
    text = prepare_fixed(files, lines, (source, target), selection, threads)
    return text, lambda lines: [target.tokenise(line).tokens for line in lines]
