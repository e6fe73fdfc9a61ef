"""Which parts of a moses.ini the embedded decoder understands. It refuses the rest by name."""

from dataclasses import replace

from moses_ext.errors import InputError
from moses_ext.ini.features import Feature
from moses_ext.ini.parsing import CHART_SEARCH, MosesIni
from moses_ext.native._core import MAX_LANGUAGE_MODELS
from moses_ext.util.progress import log

PER_SENTENCE_PHRASES = "PhraseDictionaryMemoryPerSentence"
PER_SENTENCE_RULES = "PhraseDictionaryALSuffixArray"
TEXT_TABLE = "PhraseDictionaryMemory"
REORDERING_TYPE = "wbe-msd-bidirectional-fe-allff"

_TABLES = (TEXT_TABLE, PER_SENTENCE_PHRASES, PER_SENTENCE_RULES)
_AT_MOST = {
    "UnknownWordPenalty": 1,
    "WordPenalty": 1,
    "PhrasePenalty": 1,
    "Distortion": 1,
    "LexicalReordering": 1,
    "KENLM": MAX_LANGUAGE_MODELS,
}
_FACTOR_ARGUMENTS = {"factor", "input-factor", "output-factor"}
_ARGUMENTS = {
    *("num-features", "path", "table-limit", "type", "order", "tuneable", "fill"),
    *("lazyken", "load", "cache-size"),
}
_SECTIONS = {
    "beam-threshold",
    "config",
    "cube-pruning-pop-limit",
    "distortion-limit",
    "drop-unknown",
    "include-segmentation-in-n-best",
    "input-file",
    "mapping",
    "max-chart-span",
    "max-phrase-length",
    "max-trans-opt-per-coverage",
    "mbr-scale",
    "mbr-size",
    "minimum-bayes-risk",
    "monotone-at-punctuation",
    "n-best-factor",
    "n-best-list",
    "print-alignment-info-in-n-best",
    "report-segmentation",
    "show-weights",
    "stack",
    "threads",
    "verbose",
    "xml-brackets",
    "xml-input",
}
_SECTION_VALUES = {
    "input-factors": ("0",),
    "output-factors": ("0",),
    "inputtype": ("0", "3"),
    "non-terminals": ("X",),
    "search-algorithm": ("0", "1", str(CHART_SEARCH)),
    "start-translation-id": ("0",),
    "cube-pruning-diversity": ("0",),
}


def check_supported(ini: MosesIni) -> None:
    """Raise an InputError that names the first setting which the embedded decoder would have to ignore."""
    for name in ini.sections:
        if not _supports_section(ini, name):
            raise _refusal(ini, " ".join([f"-{name}", *ini.words(name)]))
    for feature in ini.features:
        _check_feature(ini, feature)
    for kind, most in _AT_MOST.items():
        if sum(feature.kind == kind for feature in ini.features) > most:
            raise _refusal(ini, f"more than {most} {kind}")
    if strays := ini.weights.keys() - {feature.name for feature in ini.features}:
        raise InputError(f"{ini.origin} has weights for {', '.join(sorted(strays))}, but no such feature.")
    unweighted = [f.name for f in ini.listed_features() if f.name not in ini.weights and ini.columns(f)]
    if unweighted:
        log.warning("%s has no weights for %s. As in Moses, they are 1.", ini.origin, ", ".join(unweighted))
    if ini.hierarchical and any("path" in table.args for path in decoding_paths(ini) for table in path[1:]):
        raise _refusal(ini, "joined rule tables")


def only_supported_sections(ini: MosesIni) -> MosesIni:
    return replace(ini, sections={name: lines for name, lines in ini.sections.items() if _supports_section(ini, name)})


def decoding_paths(ini: MosesIni) -> list[list[Feature]]:
    """The tables of each path in [mapping]. A path's tables are joined; different paths are alternatives."""
    paths: dict[str, list[Feature]] = {}
    for step in ini.sections.get("mapping", ["0 T 0"]):
        words = step.split()
        if words[-2:-1] != ["T"]:
            raise _refusal(ini, f"the mapping step {step!r}")
        path_number = words[-3] if len(words) > 2 else "0"
        table, joined = ini.mapped_table(step), paths.setdefault(path_number, [])
        if table not in joined:  # a second join with one table adds nothing
            joined.append(table)
    if not paths:
        raise InputError(f"{ini.origin}: [mapping] is empty. Add the line '0 T 0'.")
    return list(paths.values())


def is_known(feature: Feature) -> bool:
    """Whether we can compute what the feature adds to the score of a pair in isolation."""
    return feature.kind in (*_TABLES, *_AT_MOST) and feature.args.keys() <= _ARGUMENTS | _FACTOR_ARGUMENTS


def _supports_section(ini: MosesIni, name: str) -> bool:
    return name in _SECTIONS or " ".join(ini.words(name)) in _SECTION_VALUES.get(name, ())


def _check_feature(ini: MosesIni, feature: Feature) -> None:
    if feature.kind not in (*_TABLES, *_AT_MOST):
        raise _refusal(ini, feature.kind)
    for key, value in feature.args.items():
        if key not in _ARGUMENTS and not (key in _FACTOR_ARGUMENTS and value == "0"):
            raise _refusal(ini, f"{key}={value} in {feature.name}")
    if feature.kind == "LexicalReordering":
        kind = feature.args.get("type", "").removeprefix("wbe-").removeprefix("phrase-").removesuffix("-allff")
        if kind != "msd-bidirectional-fe" or len(ini.columns(feature)) != 6:
            raise _refusal(ini, f"the reordering type {feature.args.get('type')}")


def _refusal(ini: MosesIni, what: str) -> InputError:
    return InputError(
        f"{ini.origin}: the embedded decoder does not support {what}. Decode with Moses (--decoder moses)."
    )
