import pytest

from moses_ext.ini.initial import feature_groups
from moses_ext.tables.columns import TableColumns

BOTH = TableColumns(["lsi", "tfidf"], ["weighted", "cosine"], hierarchical=True)


def test_context_scores_stand_between_moses_scores_and_rule_counts():
    assert BOTH.meanings()[3:9] == [
        *("lexical p(e|f)", "lsi weighted", "lsi cosine", "tfidf weighted", "tfidf cosine", "phrases")
    ]
    assert feature_groups(BOTH) == [
        [f"TranslationModel0_{position}" for position in (4, 5, 6, 7)],
        [*(f"TranslationModel0_{position}" for position in (8, 9, 10)), "TranslationModel1", "UnknownWordPenalty0"],
    ]


def test_without_context_the_forward_probability_gets_the_weights_of_its_weighted_twins():
    assert BOTH.weights_without_context([1, 2, 3, 4, 10, 20, 30, 40, 5, 6, 7]) == [1, 2, 43, 4, 5, 6, 7]


def test_an_attached_system_gets_only_context_scores_which_start_without_effect():
    columns = TableColumns(["lsi"], ["cosine", "weighted"], hierarchical=True, context_only=True)
    assert columns.meanings() == ["lsi cosine", "lsi weighted"]
    assert columns.initial_weights() == [0, 0]


@pytest.mark.parametrize("hierarchical", [False, True])
def test_a_models_tables_are_as_wide_as_its_columns_say(train, hierarchical):
    model = train(hierarchical=hierarchical, context=["tfidf"], context_features=["weighted"])
    (table,) = model.table_maker.tables([["the", "boat"]])
    _, _, scores, *_ = table.pairs.pair(0)
    assert len(scores) == len(model.columns.meanings()) == (8 if hierarchical else 5)
