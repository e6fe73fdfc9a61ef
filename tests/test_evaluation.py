import sys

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


def test_chrf_plus_plus_is_sacrebleus():
    (system,) = compare({"poor": [POOR]}, [REFERENCE], metrics=["chrF++"], samples=5).systems
    assert system.scores["chrf++"].mean == pytest.approx(sacrebleu.corpus_chrf(POOR, [REFERENCE], word_order=2).score)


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


CHINESE, JAPANESE, THAI = "我今天在图书馆读书。", "私は今日図書館で本を読みます。", "วันนี้ฉันอ่านหนังสือที่ห้องสมุด"


@pytest.mark.parametrize(
    ("text", "options", "tokeniser", "warning"),
    [
        (CHINESE, {}, "zh", "uses the tokeniser zh"),
        (JAPANESE, {}, "char", "uses the tokeniser char"),
        (THAI, {}, "char", "uses the tokeniser char"),
        (THAI, {"language": "th"}, "13a", "Try --tokenize char"),
        (CHINESE, {"tokenize": "13A"}, "13a", "Try --tokenize zh"),
        (CHINESE, {"language": "zho_Hans"}, "zh", ""),
        (JAPANESE, {"tokenize": "char"}, "char", ""),
        ("我 今天 在 图书馆 读书 。", {}, "13a", ""),
        ("The sign over the door of the house said 北京图书馆 in red.", {}, "13a", ""),
    ],
)
def test_text_without_spaces_gets_a_fitting_tokeniser_or_a_warning(text, options, tokeniser, warning, caplog):
    report = compare({"s": [[text[1:]]]}, [[text]], metrics=["bleu"], samples=1, **options)
    assert f"|tok:{tokeniser}|" in report.signatures["bleu"]
    assert warning in caplog.text
    assert ("no spaces" in caplog.text) == bool(warning)


def test_ter_counts_chinese_characters_without_being_told_the_language():
    report = compare({"s": [[CHINESE[1:]]]}, [[CHINESE]], metrics=["ter"], samples=1)
    assert report.systems[0].scores["ter"].mean == pytest.approx(100 / len(CHINESE))


def test_korean_without_mecab_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "mecab_ko", None)
    with pytest.raises(InputError, match=r"pip install '.\[ko\]'.*--tokenize char"):
        compare({"s": [["책"]]}, [["책"]], language="ko")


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
