"""Moses's command line. Each flag is also a section of a moses.ini, but only under its long name."""

import re
from collections.abc import Sequence

from moses_ext.errors import InputError

ABBREVIATIONS = {
    "aws": "alternate-weight-setting",
    "b": "beam-threshold",
    "cbd": "cube-pruning-diversity",
    "cbds": "cube-pruning-deterministic-search",
    "cbls": "cube-pruning-lazy-scoring",
    "cbp": "cube-pruning-pop-limit",
    "con": "consensus-decoding",
    "da": "phrase-drop-allowed",
    "dd": "disable-discarding",
    "dl": "distortion-limit",
    "dpb": "decoding-graph-backoff",
    "du": "drop-unknown",
    "edc": "early-distortion-cost",
    "edt": "early-discarding-threshold",
    "f": "config",
    "fd": "factor-delimiter",
    "i": "input-file",
    "lhssg": "include-lhs-in-search-graph",
    "lmbr": "lminimum-bayes-risk",
    "mbr": "minimum-bayes-risk",
    "mp": "monotone-at-punctuation",
    "mu": "mark-unknown",
    "osg": "output-search-graph",
    "osgx": "output-search-graph-extended",
    "owg": "output-word-graph",
    "r": "recover-input-path",
    "s": "stack",
    "sd": "stack-diversity",
    "slf": "output-search-graph-slf",
    "t": "report-segmentation",
    "T": "translation-details",
    "Tall": "translation-all-details",
    "th": "threads",
    "tot": "translation-option-threshold",
    "tt": "report-segmentation-enriched",
    "Ttree": "tree-translation-details",
    "usg": "unpruned-search-graph",
    "v": "verbose",
    "wf": "weight-file",
    "xb": "xml-brackets",
    "xi": "xml-input",
}
# From before Moses 1.0. Moses stops at them if the moses.ini has [feature].
_OLD_FLAG = re.compile(
    r"(weight-)?(bl|d|dlm|e|glm|lex|lr|pb|pp|slm|u|w|wt)|g|gl|I|lm|tm|weight-(generation|i|l|p|t)|global-lexical-file"
)
_SWITCHES = {
    *("always-create-direct-transopt", "consensus-decoding", "cube-pruning-deterministic-search"),
    *("cube-pruning-lazy-scoring", "daemon", "default-non-term-for-empty-range-only", "disable-discarding"),
    *("drop-unknown", "early-distortion-cost", "include-lhs-in-search-graph", "include-segmentation-in-n-best"),
    *("labeled-n-best-list", "lattice-hypo-set", "lminimum-bayes-risk", "mark-unknown", "minimum-bayes-risk"),
    *("minlexr-memory", "minphr-memory", "mira", "monotone-at-punctuation", "n-best-trees", "no-cache"),
    *("output-hypo-score", "phrase-drop-allowed", "print-alignment-info", "print-alignment-info-in-n-best"),
    *("print-all-derivations", "print-id", "print-passthrough", "print-passthrough-in-n-best", "recover-input-path"),
    *("report-all-factors", "report-all-factors-in-n-best", "report-segmentation", "report-segmentation-enriched"),
    *("serial", "server", "show-weights", "unpruned-search-graph", "version"),
}
_ONLY_IN_THE_FILE = ("feature", "weight", "weight-file", "alternate-weight-setting")
_FLAG = re.compile(r"--?([A-Za-z][\w-]*)")


def flag_name(word: str) -> str | None:
    """The long name of a flag; None for a value."""
    flag = _FLAG.fullmatch(word)
    return ABBREVIATIONS.get(flag[1], flag[1]) if flag else None


def parse_flags(flags: Sequence[str]) -> dict[str, list[str]]:
    """The values after each flag, by its long name. Of two equal flags, the later holds."""
    parsed: dict[str, list[str]] = {}
    values = None
    for word in flags:
        if name := flag_name(word):
            values = parsed[name] = []
        elif values is None:
            raise InputError(f"Expected a Moses flag such as -distortion-limit, not {word!r}.")
        else:
            values.append(word)
    return parsed


def check_flags(flags: Sequence[str]) -> None:
    """Refuse a user's flags that cannot become sections of a moses.ini with the effect that they have in Moses."""
    for name, values in parse_flags(flags).items():
        if _OLD_FLAG.fullmatch(name):
            raise InputError(f"-{name} is for the old layout of moses.ini. Use -weight-overwrite 'LM0= 0.5'.")
        if name in _ONLY_IN_THE_FILE:
            raise InputError(f"-{name} cannot be given as a flag. Use -weight-overwrite, or [{name}] in a moses.ini.")
        if not values and name not in _SWITCHES:
            raise InputError(f"-{name} needs a value. If it is a switch, write -{name} 1.")


def check_section_lines(name: str, lines: Sequence[str]) -> None:
    """Refuse values that Moses would not read back from a moses.ini."""
    for line in lines:
        if not line.strip() or "#" in line or "\n" in line or line.lstrip().startswith("["):
            raise InputError(f"-{name} {line!r}: a moses.ini cannot hold an empty value, a # or a leading [.")
