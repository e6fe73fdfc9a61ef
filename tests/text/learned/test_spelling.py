"""A word with two spellings takes the one that its origin shows."""

from teaching import teach, translated

ONE_TO_ONE = "0-0 1-1 2-2 3-3"


def test_the_source_word_decides_where_the_neighbours_cannot(tmp_path):
    pairs = [("Nosotros amamos Turquía.", "We love Turkey.")] * 3 + [("Nosotros amamos pavo.", "We love turkey.")] * 4
    model = teach(tmp_path, "es en", pairs, links=[ONE_TO_ONE] * len(pairs))
    assert translated(model, "Nosotros amamos Turquía.", "Nosotros amamos pavo.") == [
        "We love Turkey.",
        "We love turkey.",
    ]


def test_a_title_has_its_own_capitals(tmp_path):
    titles = [(f"El templo {ours}", f"The Temple {theirs}") for ours, theirs in (("hoy", "Today"), ("ahora", "Now"))]
    text = [(f"El templo {ours}.", f"The temple {theirs}.") for ours, theirs in (("hoy", "today"), ("ahora", "now"))]
    model = teach(tmp_path, "es en", titles * 3 + text * 4, links=["0-0 1-1 2-2"] * 6 + [ONE_TO_ONE] * 8)
    assert translated(model, "El templo hoy", "El templo hoy.") == ["The Temple Today", "The temple today."]
