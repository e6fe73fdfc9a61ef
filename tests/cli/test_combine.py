import pytest
from program import output, refusal, run

RIGHT = ["The red house is old.", "A dog sleeps in the sun.", "We leave at nine."]
WRONG = ["Some blue boat was new!", "No cat runs by my door!", "You come by two!"]


def wrong_in(number):
    return [WRONG[line] if line == number else RIGHT[line] for line in range(3)]


def nbest(*texts_and_totals):
    return "".join(f"0 ||| {text} ||| F= 0 ||| {total}\n" for text, total in texts_and_totals)


@pytest.mark.parametrize("metric", ["bleu", "chrF", "chrf++"])
def test_systems_outvote_each_others_errors_however_their_files_were_saved(save, metric):
    first = save("a", "\ufeff" + "\r\n".join(wrong_in(0)))
    second, third = save("b", "\n".join(wrong_in(1)) + "\n\n"), save("c", "\n".join(wrong_in(2)) + "\n")
    assert output("combine", first, second, third, "--metric", metric).splitlines() == RIGHT


@pytest.mark.parametrize("scale", [0.01, 100])
def test_an_entry_that_two_lists_share_wins_whatever_their_scales(save, scale):
    first = save("a", nbest((WRONG[0], -1), (RIGHT[0], -1.1), ("x", -2), ("y", -2), ("z", -2)))
    totals = [(WRONG[1], -1), (RIGHT[0], -1.1), ("u", -2), ("v", -2), ("w", -2)]
    second = save("b", nbest(*((text, total * scale) for text, total in totals)))
    assert output("combine", first, second) == f"{RIGHT[0]}\n"


def test_a_long_list_counts_as_one_system(save):
    variants = save("list", nbest(*((f"{WRONG[0]} {number}", -1) for number in range(30))))
    assert output("combine", variants, save("a", RIGHT[0]), save("b", RIGHT[0])) == f"{RIGHT[0]}\n"


def test_two_plain_outputs_get_a_warning(save):
    assert "cannot outvote" in run("combine", save("a", RIGHT[0]), save("b", WRONG[0])).err


def test_refusals(save):
    three, one = save("three", "\n".join(RIGHT)), save("one", nbest((RIGHT[0], 0)))
    assert "three has 3, one has 1" in refusal("combine", three, one)
    assert "at least two" in refusal("combine", three)
    assert "no metric 'ter'" in refusal("combine", three, three, "--metric", "ter")
    assert "cut, line 2" in refusal("combine", one, save("cut", nbest((RIGHT[0], 0)) + "0 ||| a"))
    assert "Cannot read missing" in refusal("combine", one, "missing")
