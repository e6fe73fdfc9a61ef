"""The untuned moses.ini of a model that `train` builds, and what its table's columns mean."""

from moses_ext.index.lookup import MAX_CHART_SPAN, TRANSLATION_SCORES
from moses_ext.ini.parsing import CHART_SEARCH, Feature, MosesIni
from moses_ext.ini.support import PER_SENTENCE_PHRASES, PER_SENTENCE_RULES, REORDERING_TYPE
from moses_ext.tables.sentence import RULE_TYPES

TABLE = "TranslationModel0"
_FACTORS = {"input-factor": "0", "output-factor": "0"}


def initial_ini(hierarchical: bool, context_columns: int, lm_path: str | None = None) -> MosesIni:
    """Moses's usual weights, and a small one for each context score."""
    table_weights = [0.2] * TRANSLATION_SCORES + [0.05] * context_columns + [0.0] * len(RULE_TYPES) * hierarchical
    table_args = {"num-features": str(len(table_weights)), "table-limit": "20", **_FACTORS}
    sections = {"input-factors": ["0"], "mapping": ["0 T 0"]}
    weighted = [
        (Feature("WordPenalty", "WordPenalty0"), [-1.0]),
        (Feature("PhrasePenalty", "PhrasePenalty0"), [0.2]),
        (Feature(PER_SENTENCE_RULES if hierarchical else PER_SENTENCE_PHRASES, TABLE, table_args), table_weights),
    ]
    if hierarchical:
        sections |= {
            "mapping": ["0 T 0", "1 T 1"],
            "search-algorithm": [str(CHART_SEARCH)],
            "inputtype": ["3"],
            "non-terminals": ["X"],
            "max-chart-span": [str(MAX_CHART_SPAN), "1000"],
            "cube-pruning-pop-limit": ["200"],
        }
        weighted += [
            (Feature("PhraseDictionaryMemory", "TranslationModel1", {"num-features": "1", **_FACTORS}), [0.0]),
            # Its value is -100 for each unknown word.
            (Feature("UnknownWordPenalty", "UnknownWordPenalty0", {"tuneable": "true"}), [0.05]),
        ]
    else:
        sections |= {
            "distortion-limit": ["6"],
            "search-algorithm": ["1"],
            "cube-pruning-pop-limit": ["400"],
            "stack": ["400"],
        }
        reordering_args = {"num-features": "6", "type": REORDERING_TYPE, **_FACTORS}
        weighted += [
            (Feature("UnknownWordPenalty", "UnknownWordPenalty0"), [1.0]),
            (Feature("LexicalReordering", "LexicalReordering0", reordering_args), [0.3] * 6),
            (Feature("Distortion", "Distortion0"), [0.3]),
        ]
    weighted.append((Feature("KENLM", "LM0", {"factor": "0", **({"path": lm_path} if lm_path else {})}), [0.5]))
    return MosesIni(sections, [f for f, _ in weighted], {f.name: weights for f, weights in weighted})


def feature_groups(context_columns: int, hierarchical: bool) -> list[list[str]]:
    """For the grouped network: the columns of our table that a plain Moses table lacks. Others group by default."""
    context = [f"{TABLE}_{TRANSLATION_SCORES + n}" for n in range(context_columns)]
    types = [f"{TABLE}_{TRANSLATION_SCORES + context_columns + n}" for n in range(len(RULE_TYPES))]
    counts = [*types, "TranslationModel1", "UnknownWordPenalty0"] if hierarchical else []
    return [group for group in (context, counts) if group]
