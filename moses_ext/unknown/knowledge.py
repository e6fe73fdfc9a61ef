"""All that a corpus teaches about the words that it lacks, as a model stores it."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from moses_ext.alignment.links import Alignment
from moses_ext.text.numbered import NumberedText
from moses_ext.unknown.casings import Casings, first_places
from moses_ext.unknown.compounds import Compounds
from moses_ext.unknown.endings import Endings
from moses_ext.unknown.foreign import ForeignWords
from moses_ext.unknown.habits import Fate, Habits
from moses_ext.unknown.lexicon import Lexicon
from moses_ext.unknown.mining import WordPair, lattice_size, mine
from moses_ext.unknown.shapes import LETTERS, Casing, is_word, letters_of, script_of
from moses_ext.unknown.transliteration import Transliterator, held_out_likeness
from moses_ext.util.arrays import load_arrays, save_arrays
from moses_ext.util.files import write_text

_FILE, _LETTERS = "unknown.json", "letters"
_LEXICON_ARRAYS = ("counts", "targets", "strengths")
_RARE_UP_TO, _SAMPLED_RARE_WORDS = 2, 30_000
_WEAKEST_LINK, _LONGEST_MINED_WORD = 0.1, 20
# This bounds the mining's time and memory, whatever the size of the corpus.
_MOST_ARCS = 10_000_000
_FEWEST_TRANSLITERATIONS = 20
# Mining finds something in any corpus, but only from true transliterations can other words be spelled.
_LEAST_LIKENESS = 0.3
_SAMPLED_TARGET_WORDS = 50_000


@dataclass(frozen=True)
class Knowledge:
    lexicon: Lexicon
    endings: Endings
    compounds: Compounds
    habits: Habits
    capitalises_nouns: bool
    transliterator: Transliterator | None
    """None between languages of one script, and if the corpus has too few transliterations."""

    @classmethod
    def learn(
        cls, source: NumberedText, target: NumberedText, alignment: Alignment, casings: Casings, foreign: ForeignWords
    ) -> "Knowledge":
        lexicon = Lexicon.learn(source, target, alignment, foreign)
        cuts = {}
        for pairs in _linked_across_scripts(lexicon, casings):
            mined = mine(pairs)
            if len(mined) >= _FEWEST_TRANSLITERATIONS and held_out_likeness(mined) >= _LEAST_LIKENESS:
                cuts.update(mined)
        transliterator = Transliterator.learn(cuts, _words_in_script_of(cuts, target.words)) if cuts else None
        habits = Habits.learn(_rare_words(source, target, casings, {letters for letters, _ in cuts}))
        endings, compounds = Endings.learn(lexicon), Compounds.learn(lexicon)
        return cls(lexicon, endings, compounds, habits, casings.capitalises_nouns, transliterator)

    def save(self, folder: Path) -> None:
        save_arrays(folder, {name: getattr(self.lexicon, name) for name in _LEXICON_ARRAYS})
        save_arrays(folder, {"rare_words": self.habits.examples})
        facts = {
            "endings": self.endings.trust,
            "compounds": self.compounds.trust,
            "kinds": self.habits.kinds,
            "capitalises_nouns": self.capitalises_nouns,
        }
        write_text(folder / _FILE, json.dumps(facts, ensure_ascii=False, sort_keys=True))
        if self.transliterator:
            self.transliterator.save(folder / _LETTERS)

    @classmethod
    def load(cls, folder: Path, source_words: Sequence[str], target_words: Sequence[str]) -> "Knowledge":
        """The words are those of the corpus that it was learned from."""
        arrays, facts = load_arrays(folder), json.loads((folder / _FILE).read_bytes())
        lexicon = Lexicon(source_words, target_words, *(arrays[name] for name in _LEXICON_ARRAYS))
        return cls(
            lexicon,
            Endings(lexicon, facts["endings"]),
            Compounds(lexicon, facts["compounds"]),
            Habits(facts["kinds"], arrays["rare_words"]),
            facts["capitalises_nouns"],
            Transliterator.load(folder / _LETTERS) if (folder / _LETTERS).is_dir() else None,
        )


def _linked_across_scripts(lexicon: Lexicon, casings: Casings) -> list[list[WordPair]]:
    """The pairs to mine, in a group for each source script, and one for its acronyms."""
    linked = []
    for word, number in lexicon.numbers.items():
        casing = casings[number]
        for translation, strength in lexicon.translations(word).items():
            if strength >= _WEAKEST_LINK and script_of(word) != script_of(translation):
                pair = letters_of(word, casing), letters_of(translation)
                if all(len(side) <= _LONGEST_MINED_WORD and LETTERS.fullmatch(side) for side in pair):
                    linked.append((strength, (script_of(word), casing is Casing.ACRONYM), pair))
    groups, arcs = defaultdict(list), 0
    for _, group, pair in sorted(linked, key=lambda link: -link[0]):
        arcs += lattice_size(pair)
        if arcs > _MOST_ARCS:
            break
        groups[group].append(pair)
    return list(groups.values())


def _words_in_script_of(transliterations: Collection[WordPair], words: Sequence[str]) -> list[str]:
    scripts = {script_of(target) for _, target in transliterations}
    sample = words[:: len(words) // _SAMPLED_TARGET_WORDS + 1]
    return [letters_of(word) for word in sample if LETTERS.fullmatch(word) and script_of(word) in scripts]


def _rare_words(
    source: NumberedText, target: NumberedText, casings: Casings, transliterated: Collection[str]
) -> Iterator[tuple[str, Casing, Fate, int]]:
    """Each with its fate in the sentence where it first occurs, and that sentence."""
    rare = np.flatnonzero(np.bincount(source.tokens) <= _RARE_UP_TO)
    rare = rare[:: len(rare) // _SAMPLED_RARE_WORDS + 1]
    rows, _ = first_places(source)
    for number in rare.tolist():
        token, casing, row = source.words[number], casings[number], int(rows[number])
        if not is_word(token):
            continue
        if token in target[row]:
            yield token, casing, Fate.COPIED, row
        elif letters_of(token, casing) in transliterated:
            yield token, casing, Fate.TRANSLITERATED, row
        else:
            yield token, casing, Fate.TRANSLATED, row
