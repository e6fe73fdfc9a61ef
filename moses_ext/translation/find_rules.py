"""How the neural models' finds are made and checked. A scorer fits only lists like those that it learned from."""

from dataclasses import dataclass

from moses_ext.model.manifest import Manifest


@dataclass(frozen=True)
class FindRules:
    """The defaults are those of a new tuning. `Tuned` stores and explains each."""

    drops_loops: bool = True
    counts_marks: bool = True
    rewards_coverage: bool = True

    @classmethod
    def of(cls, manifest: Manifest) -> "FindRules":
        tuned = manifest.tuned
        return cls(tuned.drops_loops, tuned.counts_marks, tuned.rewards_coverage) if tuned else cls()
