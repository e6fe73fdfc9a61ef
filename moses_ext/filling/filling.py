"""`fill`: pre-translates what a PO or XLIFF file still lacks."""

from pathlib import Path

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError
from moses_ext.filling.catalogue import Catalogue
from moses_ext.filling.messages import MessageTranslator
from moses_ext.filling.xliff import XliffFile
from moses_ext.model.opening import Model
from moses_ext.text.bilingual import bilingual_suffix
from moses_ext.text.reading import format_suffix, open_whole
from moses_ext.translation.choice import make_choice
from moses_ext.translation.engine import Engine
from moses_ext.util.files import StrPath, check_output, replacing
from moses_ext.util.progress import log


def fill(
    model: StrPath,
    file: StrPath,
    out: StrPath,
    options: DecoderOptions | None = None,
    *,
    glossary: StrPath | None = None,
) -> int:
    """Write `file` to `out` with its untranslated entries filled and marked for review, and return their number.

    `out` may be `file` itself, which is replaced only once the new one is whole.
    """
    from xopen import xopen

    opened, file, out = Model(model), Path(file), Path(out)
    check_output(out, *opened.system_files(), *([Path(glossary)] if glossary else []))
    document = _read(file, *opened.manifest.languages)
    engine = Engine(opened, options or DecoderOptions())
    translator = MessageTranslator(engine, make_choice(engine, glossary=glossary), str(file))
    content, filled = document.filled(translator)
    with replacing(out) as temporary, xopen(temporary, "wb", threads=0) as written:
        written.write(content)
    log.info(
        "Filled %s entries (%s texts from the memory, %s by machine), and marked them for review in %s.",
        *(f"{count:,}" for count in (filled, translator.from_memory, translator.by_machine)),
        out,
    )
    return filled


def _read(path: Path, src_lang: str, tgt_lang: str) -> Catalogue | XliffFile:
    with open_whole(path) as file:
        suffix = bilingual_suffix(file.head(), path) or format_suffix(path)
    if suffix in (".po", ".pot"):
        return Catalogue(path, tgt_lang)
    if suffix in (".xliff", ".xlf"):
        return XliffFile(path, src_lang, tgt_lang)
    raise InputError(f"{path} is neither a gettext catalogue (.po, .pot) nor an XLIFF file, so `fill` cannot fill it.")
