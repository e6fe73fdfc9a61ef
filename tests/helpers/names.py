"""Made-up names with their Cyrillic spellings, and sentences that teach them."""

import random

_CONSONANTS = dict(zip("b d k l m n r s t sh".split(), "б д к л м н р с т ш".split(), strict=True))
_VOWELS = dict(zip("aiou", "аиоу", strict=True))
_LETTER_NAMES = dict(zip("BDKLMNT", "би ди кей эл эм эн ти".split(), strict=True))


def _joined(units):
    return tuple("".join(side) for side in zip(*units, strict=True))


def names(count, seed):
    """Distinct (Latin, Cyrillic) pairs of three syllables, in small letters."""
    rng, pairs = random.Random(seed), {}
    while len(pairs) < count:
        latin, cyrillic = _joined(rng.choice(list(kind.items())) for kind in [_CONSONANTS, _VOWELS] * 3)
        pairs[latin] = cyrillic
    return list(pairs.items())


def acronyms(count, seed):
    """Distinct pairs such as (BKM, бикейэм)."""
    rng, pairs = random.Random(seed), {}
    while len(pairs) < count:
        letters, spelled = _joined(rng.choices(list(_LETTER_NAMES.items()), k=4))
        pairs[letters] = spelled
    return list(pairs.items())


def unrelated(count, seed):
    """Pairs of words that have the looks of `names`, but nothing to do with each other."""
    sides = names(count, seed), names(count, seed + 1)
    return [(latin, cyrillic) for (latin, _), (_, cyrillic) in zip(*sides, strict=True)]


def word_for_word(pairs):
    """The links of sentence pairs whose words translate each other in order."""
    return [" ".join(f"{at}-{at}" for at in range(len(source.split()))) for source, _ in pairs]
