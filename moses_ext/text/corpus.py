"""Parallel corpora: two text files, one file that holds both languages, or a folder of such files."""

from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.bilingual import plain_lines
from moses_ext.text.corpora.catalogues import catalogue_pairs
from moses_ext.text.corpora.pairs import FilePairs, Places
from moses_ext.text.corpora.tmx import tmx_pairs
from moses_ext.text.corpora.tsv import tsv_pairs
from moses_ext.text.languages import normalise_language
from moses_ext.text.reading import format_suffix, iter_lines, line_up

_READERS = {
    ".tsv": (tsv_pairs, "line"),
    ".tab": (tsv_pairs, "line"),
    ".txt": (tsv_pairs, "line"),
    ".tmx": (tmx_pairs, "unit"),
    ".po": (catalogue_pairs, "line"),
    ".mo": (catalogue_pairs, "unit"),
}


def read_corpus(path: Path | str, src_lang: str, tgt_lang: str) -> tuple[list[str], list[str]]:
    """The source and target sentences. Give the codes as typed: `zh-TW` picks that variant from a file."""
    files = read_corpus_files(Path(path), src_lang, tgt_lang)
    return [line for file in files for line in file.source], [line for file in files for line in file.target]


def read_corpus_files(path: Path, src_lang: str, tgt_lang: str) -> list[FilePairs]:
    """As `read_corpus`, file by file and with each pair's place."""
    for code in (src_lang, tgt_lang):
        normalise_language(code)
    suffix = format_suffix(path)
    if suffix not in _READERS:
        raise InputError(
            f"{path}: a corpus in one file must be named .tsv, .tmx, .po or .mo, with or without .gz. "
            "Give two text files with --src and --tgt."
        )
    reader, counted = _READERS[suffix]
    pairs = FilePairs.of(reader(path, src_lang, tgt_lang), path, counted)
    if not pairs.source:
        raise InputError(f"{path} holds no translated sentence pairs.")
    return [pairs]


def read_text_files(src: Path, tgt: Path) -> FilePairs:
    source, target = (list(plain_lines(iter_lines(path), path)) for path in (src, tgt))
    line_up([(src, source), (tgt, target)])
    return FilePairs(source, target, Places(f"{src} and {tgt}", "line", range(1, len(source) + 1)))
