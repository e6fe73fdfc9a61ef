"""A made-up language that writes English's prepositions as endings."""

import random

_NOUNS = {
    "river": "paru",
    "boat": "nonti",
    "house": "xobo",
    "field": "waid",
    "stone": "makan",
    "path": "bais",
    "tree": "jiwil",
    "lake": "ianor",
    "hill": "manet",
    "town": "jemaz",
}
_ENDINGS = {"in": "quec", "from": "fyph", "with": "gvuf", "near": "cygg"}
_VERBS = {"sleeps": "oxai", "walks": "nitai", "sings": "bewai", "waits": "manai"}
_FORMS = [(noun, preposition) for noun in _NOUNS for preposition in _ENDINGS]
UNSEEN_FORMS = _FORMS[::5]
SEEN_FORMS = [form for form in _FORMS if form not in UNSEEN_FORMS]


def suffix_rows(count, forms, seed):
    """(source, target), each with two of `forms`."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        verb, places = chance.choice(list(_VERBS)), chance.sample(forms, 2)
        source = [verb, *(f"{noun} {preposition}" for noun, preposition in places)]
        target = [_VERBS[verb], *(_NOUNS[noun] + _ENDINGS[preposition] for noun, preposition in places)]
        rows.append((f"Ana {' '.join(source)}.", f"Ana {' '.join(target)}."))
    return rows
