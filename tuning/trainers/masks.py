"""Which inputs each hidden node sees: TLayer, TDN and GN (Huang et al. 2015, section 5)."""

import re
from collections.abc import Sequence
from itertools import combinations, product
from math import prod

import numpy as np

from tuning.errors import TuningError
from tuning.inputs import Inputs, absence_name, mean_name
from tuning.settings import MAX_WIDTH, TuningSettings

MAX_GN_NODES = 256

_DEFAULT_GROUPS = {
    "language models": r"(LM|KENLM)\d*(_\d+)?",
    "translation probabilities": r"TranslationModel\d+_[02]",
    "lexical probabilities": r"TranslationModel\d+_[13]",
    "word count": r"WordPenalty\d*|\(length\)",
    "other counts": r"(PhrasePenalty|UnknownWordPenalty|TranslationModel)\d*",
    "further table scores": r"TranslationModel\d+_\d+",
    "reordering": r"Distortion\d*|LexicalReordering\d*(_\d+)?",
    "the list's own": r"\(.*\)",
}


def _kind_of(name: str) -> str:
    """One of the default groups, or else the feature that the column belongs to."""
    for kind, pattern in _DEFAULT_GROUPS.items():
        if re.fullmatch(pattern, name):
            return kind
    return re.sub(r"_\d+$", "", name)


def feature_groups(names: Sequence[str], given: Sequence[Sequence[str]] | None = None) -> list[list[str]]:
    """A partition of `names`: the given groups, Moses's features by kind, then each other by itself."""
    groups = [[name for name in group if name in names] for group in given or ()]
    placed = {name for group in groups for name in group}
    kinds: dict[str, list[str]] = {}
    for name in names:
        if name not in placed:
            kinds.setdefault(_kind_of(name), []).append(name)
    return [group for group in [*groups, *kinds.values()] if group]


def grouped_nodes(groups: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """A node for each set with at most one feature from each group, up to MAX_GN_NODES.

    Past that bound the smallest sets are kept, and an even sample of the first size that does not fit.
    """
    nodes: list[tuple[str, ...]] = []
    for size in range(1, len(groups) + 1):
        room = MAX_GN_NODES - len(nodes)
        if room == 0:
            break
        count = sum(prod(map(len, chosen)) for chosen in combinations(groups, size))
        sets = (node for chosen in combinations(groups, size) for node in product(*chosen))
        if count <= room:
            nodes += sets
        else:
            wanted = {index * count // room for index in range(room)}
            nodes += [node for index, node in enumerate(sets) if index in wanted]
    return nodes


def visible(inputs: Inputs, settings: TuningSettings) -> np.ndarray:
    """bool[width]: the inputs that do not come from an ignored feature."""
    hidden = {*settings.ignored, *map(mean_name, settings.ignored)}
    hidden.update(absence_name(group) for group in inputs.absences if set(group) <= set(settings.ignored))
    return np.array([name not in hidden for name in inputs.columns], bool)


def connection_mask(inputs: Inputs, settings: TuningSettings) -> np.ndarray:
    """bool[nodes, width]. Every node sees the list's context; sparse features are left to the linear part."""
    left_out = {*inputs.sparse, *settings.ignored}
    names = [name for name in inputs.varying if name not in left_out]
    nodes: Sequence[Sequence[str]] = []
    if settings.scorer == "gn":
        nodes = grouped_nodes(feature_groups(names, settings.groups))
    elif settings.scorer == "tdn":
        if len(names) * (len(names) - 1) // 2 > MAX_WIDTH:
            raise TuningError(f"tdn would need over {MAX_WIDTH} nodes for {len(names)} inputs. Use gn.")
        nodes = list(combinations(names, 2)) if len(names) > 1 else [names]
    elif settings.scorer.startswith("tlayer:"):
        nodes = [names] * int(settings.scorer.partition(":")[2])
    column = {name: index for index, name in enumerate(inputs.varying)}
    mask = np.zeros((len(nodes), inputs.width), bool)
    mask[:, len(inputs.varying) :] = True
    for row, node in zip(mask, nodes, strict=True):
        row[[column[name] for name in node]] = True
    return mask & visible(inputs, settings)
