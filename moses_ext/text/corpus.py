"""Parallel corpora that come as one file: TSV, TMX and gettext catalogues."""

from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.text.catalogues import catalogue_pairs
from moses_ext.text.languages import normalise_language
from moses_ext.text.tmx import tmx_pairs
from moses_ext.text.tsv import tsv_pairs

_READERS = {
    ".tsv": tsv_pairs,
    ".tab": tsv_pairs,
    ".txt": tsv_pairs,
    ".tmx": tmx_pairs,
    ".po": catalogue_pairs,
    ".mo": catalogue_pairs,
}


def read_corpus(path: Path | str, src_lang: str, tgt_lang: str) -> tuple[list[str], list[str]]:
    """The source and target sentences. Give the codes as typed: `zh-TW` picks that variant from a file."""
    for code in (src_lang, tgt_lang):
        normalise_language(code)
    path = Path(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _READERS:
        raise InputError(
            f"{path}: a corpus in one file must be named .tsv, .tmx, .po or .mo, with or without .gz. "
            "Give two text files with --src and --tgt."
        )
    pairs = list(_READERS[suffix](path, src_lang, tgt_lang))
    if not pairs:
        raise InputError(f"{path} holds no translated sentence pairs.")
    return [source for source, _ in pairs], [target for _, target in pairs]
