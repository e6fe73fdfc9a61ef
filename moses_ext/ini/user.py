"""Reads a user's moses.ini, finds its files, and refuses by name what cannot be supported."""

from dataclasses import replace
from pathlib import Path

from moses_ext.errors import InputError
from moses_ext.ini.parsing import CHART_SEARCH, MosesIni
from moses_ext.ini.paths import files_at, spelled, with_paths
from moses_ext.ini.support import PER_SENTENCE_PHRASES, PER_SENTENCE_RULES, TEXT_TABLE

_RERANK = "Run Moses yourself, and use `fit` and `rerank` on its n-best lists."
_TUNE_ONLY = "`tune` on the moses.ini itself works, without source context."


def read_user_ini(path: Path) -> MosesIni:
    """With absolute paths, and with every weight spelled out."""
    ini = MosesIni.read(path)
    # To Moses an empty section is no section.
    ini = replace(ini, sections={name: lines for name, lines in ini.sections.items() if lines})
    ini.first_table()  # refuses a mapping without one
    if ini.words("input-factors") not in ([], ["0"]):
        raise _refusal(ini, "Input with several factors", _RERANK)
    if ini.integer("inputtype", 0) not in (0, 3):
        raise _refusal(ini, "Lattice or confusion network input", _RERANK)
    if "alternate-weight-setting" in ini.sections:
        raise _refusal(ini, "[alternate-weight-setting]", "Make a moses.ini for each setting.")
    for feature in ini.features:
        if feature.kind in (PER_SENTENCE_PHRASES, PER_SENTENCE_RULES):
            raise _refusal(ini, f"{feature.kind}, whose tables belong to one input,", "Name a whole table instead.")
        if "tuneable-components" in feature.args:
            raise _refusal(ini, f"tuneable-components in {feature.name}", "Remove it, or set tuneable=false.")
        if feature.kind in (TEXT_TABLE, "KENLM", "LexicalReordering") and "path" not in feature.args:
            raise InputError(f"{path}: {feature.name} has no path. Add path=FILE to its line.")
    return with_paths(ini.with_column_weights({}), lambda word: spelled(_find_file(word, path)))


def check_attachable(ini: MosesIni) -> None:
    """Raise an InputError unless context scores can be joined to the system's first table."""
    table = ini.first_table()
    if ini.integer("search-algorithm", 0) > CHART_SEARCH or set(ini.words("non-terminals")) - {"X"}:
        raise _refusal(ini, "A syntax-based system", _TUNE_ONLY)
    generates = any(feature.kind == "Generation" for feature in ini.features)
    has_other_factors = any(table.args.get(key, "0") != "0" for key in ("input-factor", "output-factor"))
    if generates or has_other_factors:
        raise _refusal(ini, "A factored system", _TUNE_ONLY)
    if ini.hierarchical and table.kind != TEXT_TABLE:
        raise _refusal(
            ini,
            f"{table.kind} in a hierarchical system",
            f"Moses's chart decoder joins no tables, so name the text rule table, as {TEXT_TABLE}.",
        )


def _find_file(word: str, ini: Path) -> Path:
    """Moses starts at the working directory. Failing that, the file is looked for from the moses.ini upwards."""
    for start in (Path.cwd(), *ini.resolve().parents):
        path = start / word
        if files_at(path):
            return path.parent.resolve() / path.name
    raise InputError(f"{ini} names {word}, which is not there. Correct the path, or run from the folder it starts at.")


def _refusal(ini: MosesIni, what: str, way_out: str) -> InputError:
    return InputError(f"{ini.origin}: {what} is not supported. {way_out}")
