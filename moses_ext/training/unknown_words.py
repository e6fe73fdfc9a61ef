"""Builds the part from which a model guesses the words that its corpus lacks."""

from pathlib import Path

from moses_ext.model.draft import Draft
from moses_ext.model.opening import Model
from moses_ext.training.parts import AlignedCorpus
from moses_ext.training.preparation import RawCorpus
from moses_ext.unknown.casings import Casings
from moses_ext.unknown.foreign import ForeignWords
from moses_ext.unknown.knowledge import Knowledge
from moses_ext.unknown.proposing import ROLE
from moses_ext.util.progress import step


def add_unknown_words(draft: Draft, text: RawCorpus, corpus: AlignedCorpus, earlier: Model | None = None) -> None:
    """`corpus` is all of the model's pairs: those of the `earlier` model, if any, and then `text`.

    A model that was trained without the part stays without it.
    """
    if earlier and not earlier.has(ROLE):
        return
    casings = Casings.load(earlier.part(ROLE)) if earlier else Casings.of_no_text()
    casings = casings.extended(corpus.source, text.scanned.source.words())

    def build(folder: Path) -> None:
        with step("Learning to guess unknown words"):
            foreign = ForeignWords.learn(corpus.source, corpus.target)
            Knowledge.learn(corpus.source, corpus.target, corpus.alignment, casings, foreign).save(folder)
        casings.save(folder)
        foreign.save(folder)

    draft.add_reusable_part(ROLE, (corpus.key, casings), build)
