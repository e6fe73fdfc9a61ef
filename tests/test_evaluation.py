import numpy as np
import pytest
import sacrebleu

from moses_ext.errors import InputError
from moses_ext.evaluation import compare
from tuning.significance import bootstrap, randomisation_p

REFERENCE = [f"The cat number {number} sat on the mat." for number in range(20)]
POOR = [line.replace("cat", "dog" if number % 3 else "very big dog") for number, line in enumerate(REFERENCE)]


def total(statistics):
    return statistics[0]


def test_scores_and_signatures_are_sacrebleus():
    report = compare({"poor": [POOR]}, [REFERENCE], samples=50)
    for name, metric in [("bleu", sacrebleu.BLEU()), ("chrf", sacrebleu.CHRF()), ("ter", sacrebleu.TER())]:
        estimate = report.systems[0].scores[name]
        assert estimate.mean == pytest.approx(metric.corpus_score(POOR, [REFERENCE]).score)
        assert estimate.low < estimate.mean < estimate.high
        assert report.signatures[name] == metric.get_signature().format()


def test_an_identical_system_is_not_significant_and_a_better_one_is():
    systems = {"baseline": [POOR], "same": [POOR, POOR], "better": [REFERENCE]}
    _, same, better = (
        system.scores["bleu"] for system in compare(systems, [REFERENCE], metrics=["bleu"], samples=199).systems
    )
    assert (same.p_bootstrap, same.p_randomisation, same.deviation) == (1, 1, 0)
    assert better.p_bootstrap == better.p_randomisation == 1 / 200


def test_randomisation_equals_the_exact_sign_test():
    # One system wins all three sentences, as 2 of the 8 deals do.
    assert randomisation_p(np.ones((1, 3, 1)), np.zeros((1, 3, 1)), total, 4000, 1) == pytest.approx(0.25, abs=0.02)


def test_the_bootstrap_has_the_standard_error_of_the_runs():
    runs = np.array([1.0, 2, 6])
    drawn = bootstrap(np.tile(runs[:, None, None], (1, 5, 1)) / 5, total, 4000, 1)
    assert drawn.std() == pytest.approx(runs.std(ddof=1) / 3**0.5, rel=0.05)


def test_case_and_language_options():
    def bleu(hypothesis, reference, **options):
        return (
            compare({"s": [[hypothesis]]}, [[reference]], metrics=["BLEU"], samples=1, **options)
            .systems[0]
            .scores["bleu"]
            .mean
        )

    assert bleu("A B C D", "a b c d", lowercase=True) == pytest.approx(100)
    assert bleu("我 喜欢 读书", "我喜欢读书", language="zh-CN") == pytest.approx(100)


@pytest.mark.parametrize(
    ("run", "references", "options", "message"),
    [
        (POOR[:2], [REFERENCE], {}, "20"),
        (POOR, [REFERENCE, REFERENCE[:3]], {}, "reference 2"),
        ([], [[]], {}, "no sentences"),
        (POOR, [REFERENCE], {"metrics": ["meteor"]}, "no metric"),
        (POOR, [REFERENCE], {"tokenize": "flores200"}, "no tokeniser"),
    ],
)
def test_refusals(run, references, options, message):
    with pytest.raises(InputError, match=message):
        compare({"system": [run]}, references, **options)
