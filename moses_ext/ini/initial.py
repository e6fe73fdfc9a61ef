"""The untuned moses.ini of a model: the one that `train` builds, or a user's with the context scores joined."""

from moses_ext.alignment.jumps import USUAL_LIMIT
from moses_ext.errors import InputError
from moses_ext.index.lookup import MAX_CHART_SPAN
from moses_ext.ini.features import Feature
from moses_ext.ini.parsing import CHART_SEARCH, MosesIni
from moses_ext.ini.support import PER_SENTENCE_PHRASES, PER_SENTENCE_RULES, REORDERING_TYPE, TEXT_TABLE
from moses_ext.tables.columns import TableColumns

TABLE = "TranslationModel0"
GLUE_TABLE = "TranslationModel1"
CONTEXT_TABLE = "Context0"
REORDERING_MODEL = "LexicalReordering0"
PHRASE_PENALTY = "PhrasePenalty0"
UNKNOWN_WORD_PENALTY = "UnknownWordPenalty0"
ORIENTATIONS = [f"{kind} {side}" for side in ("before", "after") for kind in ("monotone", "swap", "jump")]

_FACTORS = {"input-factor": "0", "output-factor": "0"}
_PHRASE_SEARCH = {
    "mapping": ["0 T 0"],
    "distortion-limit": [str(USUAL_LIMIT)],
    "search-algorithm": ["1"],
    "cube-pruning-pop-limit": ["200"],
    "stack": ["200"],
}
# Moses needs these to make as few search errors as the embedded decoder does under the limits above.
MOSES_PHRASE_LIMITS = {"-cube-pruning-pop-limit": "1000", "-stack": "1000"}
_CHART_SEARCH = {
    "mapping": ["0 T 0", "1 T 1"],
    "search-algorithm": [str(CHART_SEARCH)],
    "inputtype": ["3"],
    "non-terminals": ["X"],
    "max-chart-span": [str(MAX_CHART_SPAN), "1000"],
    "cube-pruning-pop-limit": ["200"],
}


def initial_ini(columns: TableColumns, lm_path: str | None = None, distortion_limit: int = USUAL_LIMIT) -> MosesIni:
    """With Moses's usual starting weights. Only a KenLM binary has an `lm_path`; the rest comes from memory."""
    weighted = [
        (Feature("WordPenalty", "WordPenalty0"), [-1.0]),
        (Feature("PhrasePenalty", PHRASE_PENALTY), [0.2]),
        (_per_sentence_table(TABLE, columns, limit=20), columns.initial_weights()),
    ]
    if columns.hierarchical:
        weighted += [
            (Feature(TEXT_TABLE, GLUE_TABLE, {"num-features": "1", **_FACTORS}), [0.0]),
            # Its value is -100 for each unknown word.
            (Feature("UnknownWordPenalty", UNKNOWN_WORD_PENALTY, {"tuneable": "true"}), [0.05]),
        ]
    else:
        reordering_args = {"num-features": str(len(ORIENTATIONS)), "type": REORDERING_TYPE, **_FACTORS}
        weighted += [
            (Feature("UnknownWordPenalty", UNKNOWN_WORD_PENALTY), [1.0]),
            (Feature("LexicalReordering", REORDERING_MODEL, reordering_args), [0.3] * len(ORIENTATIONS)),
            (Feature("Distortion", "Distortion0"), [0.3]),
        ]
    language_model = Feature("KENLM", "LM0", {"factor": "0"})
    if lm_path:
        language_model = language_model.with_args({"path": lm_path})
    weighted.append((language_model, [0.5]))

    search = _CHART_SEARCH if columns.hierarchical else _PHRASE_SEARCH | {"distortion-limit": [str(distortion_limit)]}
    sections = {"input-factors": ["0"], **search}
    features = [feature for feature, _ in weighted]
    return MosesIni(sections, features, {feature.name: weights for feature, weights in weighted})


def with_context_table(ini: MosesIni, columns: TableColumns) -> MosesIni:
    """A user's system, with a table of context scores joined to its first table."""
    if not columns.context:
        return ini
    if any(feature.name == CONTEXT_TABLE for feature in ini.features):
        raise InputError(f"{ini.origin} has a feature named {CONTEXT_TABLE}, as the context scores are. Rename it.")
    table = _per_sentence_table(CONTEXT_TABLE, columns, limit=0)
    fill = ",".join(map(str, columns.fill()))
    return ini.with_joined_table(table.with_args({"fill": fill}), columns.initial_weights())


def context_feature_names(columns: TableColumns) -> list[str]:
    """As n-best lists name the context scores: in our table, or in the one that is joined to a user's."""
    return columns.context_names(CONTEXT_TABLE if columns.context_only else TABLE)


def feature_groups(columns: TableColumns) -> list[list[str]]:
    """For the grouped network: the columns of our table that a plain Moses table lacks. Others group by default."""
    groups = []
    if columns.context:
        groups.append(context_feature_names(columns))
    if columns.corpora:
        groups.append(columns.provenance_names(TABLE))
    if columns.hierarchical:
        groups.append([*columns.rule_type_names(TABLE), GLUE_TABLE, UNKNOWN_WORD_PENALTY])
    return groups


def _per_sentence_table(name: str, columns: TableColumns, limit: int) -> Feature:
    kind = PER_SENTENCE_RULES if columns.hierarchical else PER_SENTENCE_PHRASES
    return Feature(kind, name, {"num-features": str(len(columns.meanings())), "table-limit": str(limit), **_FACTORS})
