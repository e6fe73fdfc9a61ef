"""Moses's flags that have no place where we give it the input and choose from its lists, each with the way out."""

from collections.abc import Sequence
from dataclasses import replace

from moses_ext.errors import InputError
from moses_ext.ini.flags import parse_flags
from moses_ext.ini.parsing import MosesIni
from moses_ext.util.progress import log

_RUN_MOSES = "For Moses's own reports, write its files with `moses-ext tables`, and run Moses on them with this flag."
_LISTS = f"`translate --nbest-out FILE` writes the reranked lists, and --nbest sets their size. {_RUN_MOSES}"
_LINKS = f"`translate --json` gives word links and unknown words, and --nbest-out each entry's links. {_RUN_MOSES}"
_DERIVATIONS = f"`translate --json` gives the chosen entry's word links, and `explain` shows its phrases. {_RUN_MOSES}"
_CHOICES = ("lminimum-bayes-risk", "consensus-decoding")
_WAYS_OUT = {
    "config": "The model has its own moses.ini. `attach` or `tune` takes one of yours.",
    "input-file": "Name the text with --input, or with --src for `tune`.",
    "show-weights": "`moses-ext export` writes a moses.ini with the model's weights.",
    "version": "`moses-ext doctor` shows the Moses that is found.",
    **dict.fromkeys(_CHOICES, "It would choose in the scorer's place. Use --mbr."),
    **dict.fromkeys(
        [
            *("n-best-list", "n-best-trees", "labeled-n-best-list", "lattice-samples"),
            *("report-all-factors-in-n-best", "print-passthrough-in-n-best"),
        ],
        _LISTS,
    ),
    **dict.fromkeys(
        [
            *("alignment-output-file", "print-alignment-info", "print-alignment-info-in-n-best", "sort-word-alignment"),
            "output-unknowns",
        ],
        _LINKS,
    ),
    **dict.fromkeys(
        [
            *("report-segmentation", "report-segmentation-enriched", "include-segmentation-in-n-best"),
            *("translation-details", "translation-all-details", "tree-translation-details"),
        ],
        _DERIVATIONS,
    ),
    **dict.fromkeys(
        [
            *("output-search-graph", "output-search-graph-extended", "output-search-graph-hypergraph"),
            *("output-search-graph-pb", "output-search-graph-slf", "output-word-graph", "unpruned-search-graph"),
            *("include-lhs-in-search-graph", "print-all-derivations", "output-hypo-score", "recover-input-path"),
            *("print-id", "print-passthrough", "start-translation-id", "server", "daemon"),
        ],
        _RUN_MOSES,
    ),
}


def refuse_reserved(flags: Sequence[str]) -> None:
    for name in parse_flags(flags):
        if name in _WAYS_OUT:
            raise InputError(f"Moses's -{name} cannot be used here. {_WAYS_OUT[name]}")


def without_reserved(ini: MosesIni) -> MosesIni:
    """A user's moses.ini may have such sections for their own runs of Moses."""
    for name in _CHOICES:
        if ini.switch(name):
            log.warning("%s: [%s] is left out. %s", ini.origin, name, _WAYS_OUT[name])
    return replace(ini, sections={name: lines for name, lines in ini.sections.items() if name not in _WAYS_OUT})
