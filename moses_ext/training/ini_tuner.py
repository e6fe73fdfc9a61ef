"""`tune` on a plain moses.ini, in the place of mert-moses.pl."""

from collections.abc import Sequence
from pathlib import Path

from moses_ext.decoders.base import DecoderOptions
from moses_ext.decoders.moses.staging import INI
from moses_ext.errors import InputError
from moses_ext.exporting.writing import write_ini
from moses_ext.ini.user import read_user_ini
from moses_ext.model.editing import check_destination, editing
from moses_ext.model.manifest import Manifest
from moses_ext.model.opening import SCORER_FILE, Model
from moses_ext.training.dev_sets import DevFiles
from moses_ext.training.tuner import tune_draft
from moses_ext.util.files import StrPath, replacing
from moses_ext.util.ownership import MANIFEST
from moses_ext.util.progress import log
from tuning import TuningResult, TuningSettings

_NO_LANGUAGE = "xx"  # the text is used as it is


def tune_ini(
    moses_ini: StrPath,
    src: StrPath,
    refs: StrPath | Sequence[StrPath],
    settings: TuningSettings | None = None,
    options: DecoderOptions | None = None,
    *,
    out: StrPath,
    preset: str | None = None,
    held_out_src: StrPath | None = None,
    held_out_refs: StrPath | Sequence[StrPath] = (),
) -> TuningResult:
    """Tune on tokenised text, as `tune` does a model.

    `out` gets a moses.ini for stock Moses and a scorer for `rerank`, and is itself a model for `translate`.
    """
    out, ini = Path(out), read_user_ini(Path(moses_ini))
    check_destination(out)
    if (out / INI).exists() and (out / INI).samefile(moses_ini):
        raise InputError(f"{moses_ini} would be replaced by the tuned one. Name another folder with --out.")
    if (out / MANIFEST).exists() and "index" in Manifest.read(out).parts:
        raise InputError(f"{out} holds a trained model, which would be lost. Name another folder with --out.")
    files = DevFiles(src, refs, held_out_src, held_out_refs)
    with editing(out, Manifest(_NO_LANGUAGE, _NO_LANGUAGE, ini.text(), tokenized=True, attached=True)) as draft:
        result = tune_draft(draft, files, settings, options, preset)
    with replacing(out / SCORER_FILE) as temporary:
        result.scorer.save(temporary)
    write_ini(Model(out).system(), out)
    log.info("Wrote %s, which Moses runs alone, and %s for `rerank`.", out / INI, out / SCORER_FILE)
    return result
