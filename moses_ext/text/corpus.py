"""Parallel corpora: two text files, one file that holds both languages, or a folder of such files."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.bilingual import bilingual_suffix, plain_lines
from moses_ext.text.corpora.catalogues import mo_translations, po_translations
from moses_ext.text.corpora.folders import files_below, installed_language, named_language
from moses_ext.text.corpora.pairs import FilePairs, OtherLanguages, Places
from moses_ext.text.corpora.tables import csv_pairs, tsv_pairs
from moses_ext.text.corpora.tmx import tmx_pairs
from moses_ext.text.corpora.translations import Translations, choose_pairs
from moses_ext.text.corpora.xliff import xliff_translations
from moses_ext.text.languages import normalise_language, same_language
from moses_ext.text.reading import format_suffix, iter_lines, line_up, open_whole
from moses_ext.util.progress import log

# These pick the two languages out of a file, and say what its pairs' numbers count.
_PAIR_READERS = {
    ".tsv": (tsv_pairs, "line"),
    ".tab": (tsv_pairs, "line"),
    ".txt": (tsv_pairs, "line"),
    ".csv": (csv_pairs, "line"),
    ".tmx": (tmx_pairs, "unit"),
}
_XLIFF_SUFFIXES = (".xliff", ".xlf", ".sdlxliff", ".mqxliff", ".mxliff")
_TRANSLATION_READERS = {".po": po_translations, ".mo": mo_translations} | dict.fromkeys(
    _XLIFF_SUFFIXES, xliff_translations
)
_SUFFIXES = {*_PAIR_READERS, *_TRANSLATION_READERS}
_SUFFIXES_IN_FOLDERS = _SUFFIXES - {".txt"}  # more often a README than a table


def read_corpus(path: Path | str, src_lang: str, tgt_lang: str) -> tuple[list[str], list[str]]:
    """The source and target sentences. Give the codes as typed: `zh-TW` picks that variant from a file."""
    files = read_corpus_files(Path(path), src_lang, tgt_lang)
    return [line for file in files for line in file.source], [line for file in files for line in file.target]


def read_corpus_files(path: Path, src_lang: str, tgt_lang: str) -> list[FilePairs]:
    """As `read_corpus`, file by file and with each pair's place."""
    for code in (src_lang, tgt_lang):
        normalise_language(code)
    files = _read_folder(path, src_lang, tgt_lang) if path.is_dir() else _read_file(path, src_lang, tgt_lang)
    if not any(file.source for file in files):
        raise InputError(f"{path} holds no translated sentence pairs for {src_lang} and {tgt_lang}.")
    return files


def read_text_files(src: Path, tgt: Path) -> FilePairs:
    source, target = (list(plain_lines(iter_lines(path), path)) for path in (src, tgt))
    line_up([(src, source), (tgt, target)])
    return FilePairs(source, target, Places(f"{src} and {tgt}", "line", range(1, len(source) + 1)))


def corpus_files_in(folder: Path) -> list[Path]:
    """All that reading the folder depends on."""
    return [path for path in files_below(folder) if format_suffix(path) in _SUFFIXES_IN_FOLDERS]


def _read_file(path: Path, src_lang: str, tgt_lang: str) -> list[FilePairs]:
    suffix = _format_of(path)
    if suffix in _TRANSLATION_READERS:
        return choose_pairs(_TRANSLATION_READERS[suffix](path), src_lang, tgt_lang, path)
    reader, counted = _PAIR_READERS[suffix]
    return [FilePairs.of(reader(path, src_lang, tgt_lang), path, counted)]


def _format_of(path: Path) -> str:
    if format_suffix(path) in _SUFFIXES:
        return format_suffix(path)
    with open_whole(path) as file:
        suffix = bilingual_suffix(file.head(), path)
    if not suffix or not path.is_file():
        raise InputError(
            f"{path}: a corpus in one file must be named .tsv, .csv, .tmx, .xlf, .po or .mo, and may be compressed. "
            "Save a workbook as CSV UTF-8, and give two text files with --src and --tgt."
        )
    return suffix


def _read_folder(folder: Path, src_lang: str, tgt_lang: str) -> list[FilePairs]:
    paths = corpus_files_in(folder)
    if not paths:
        raise InputError(f"{folder} holds no .po, .mo, .xlf, .tmx, .tsv or .csv file.")
    files: list[FilePairs] = []
    offered: list[Translations] = []
    # A program's tree also holds tables that are no translations, such as the data of its tests.
    is_program = any(map(installed_language, paths))
    for path in paths:
        if format_suffix(path) in _TRANSLATION_READERS:
            offered += _placed_translations(path, src_lang, tgt_lang)
            continue
        read = _read_beside_catalogues if is_program and format_suffix(path) != ".tmx" else _read_file
        try:
            files += read(path, src_lang, tgt_lang)
        except OtherLanguages:
            continue
    try:
        files += choose_pairs(_without_unknown(offered, src_lang, tgt_lang), src_lang, tgt_lang, folder)
    except OtherLanguages:
        if not files:
            raise
    used = Counter(map(format_suffix, {file.places.file for file in files if file.source}))
    if used:
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in sorted(used.items()))
        log.info("%s: %d of %d files have %s and %s (%s).", folder, used.total(), len(paths), src_lang, tgt_lang, kinds)
    return files


def _read_beside_catalogues(path: Path, src_lang: str, tgt_lang: str) -> list[FilePairs]:
    try:
        files = _read_file(path, src_lang, tgt_lang)
    except OtherLanguages:
        raise
    except InputError as error:
        log.warning("Left out a file beside the catalogues. %s", error)
        return []
    log.warning("%s is read too. If it holds no translations, give only the folders of the catalogues.", path)
    return files


def _placed_translations(path: Path, src_lang: str, tgt_lang: str) -> list[Translations]:
    """With the language that the file's place tells. Most of a project's catalogues need not be opened."""
    installed = installed_language(path)
    if installed and not same_language(installed, src_lang) and not same_language(installed, tgt_lang):
        return [Translations(path, "unit", [], installed)]
    parts = _TRANSLATION_READERS[format_suffix(path)](path)
    return [replace(part, language=installed or part.tag or named_language(path)) for part in parts]


def _without_unknown(offered: list[Translations], src_lang: str, tgt_lang: str) -> list[Translations]:
    """A file that states no language is taken to be in `tgt_lang`, unless its neighbours are in others."""
    if all(part.leads(src_lang, tgt_lang) for part in offered):
        return offered
    for part in offered:
        if part.pairs and not part.tag:
            log.warning("Left out %s, which states no language. Give it as a --corpus of its own.", part.path)
    return [part for part in offered if part.tag]
