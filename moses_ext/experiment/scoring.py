"""The steps that score translations. Sentence statistics are kept, since TER's take long and domains reuse them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from moses_ext import evaluation
from moses_ext.decoders.base import DecoderOptions
from moses_ext.experiment.folder import Step, Text, write_json
from moses_ext.util.files import replacing

_SEED = 1


@dataclass(frozen=True)
class Metric:
    name: str
    tokenize: str | None
    lowercase: bool
    language: str

    def build(self, references: Sequence[Sequence[str]] = (("a",),)) -> Any:
        """Summed statistics give the same score under any references."""
        return evaluation.make_metric(self.name, references, self.tokenize, self.lowercase, self.language)


@dataclass(frozen=True, eq=False)
class Score(Step):
    """One metric's statistics for each sentence of one output."""

    kind = "score"
    isolated = False
    output: Text
    references: Sequence[Text]
    metric: Metric

    def recipe(self) -> dict[str, Any]:
        return {"output": self.output.path, "references": [t.path for t in self.references], **asdict(self.metric)}

    def needs(self) -> Sequence[Step]:
        return [text.step for text in (self.output, *self.references) if text.step]

    def run(self, root: Path, options: DecoderOptions) -> None:
        output, references = self.output.read(root), [text.read(root) for text in self.references]
        if self.metric.name == "ter":
            evaluation.check_ter_lengths([output, *references])
        metric = self.metric.build(references)
        with replacing(root / self.path / "statistics.npy") as temporary:
            np.save(temporary, evaluation.sentence_statistics(metric, output))
        write_json(root / self.path / "signature.json", metric.get_signature().format())

    def statistics(self, root: Path) -> np.ndarray:
        """float[sentences, k]."""
        return np.load(root / self.path / "statistics.npy")

    def signature(self, root: Path) -> str:
        return json.loads((root / self.path / "signature.json").read_bytes())


@dataclass(frozen=True, eq=False)
class Compare(Step):
    """Intervals and significance, as `evaluate` gives them, for systems that are a `Score` per run, baseline first.

    With `domains`, a label per sentence, there is a comparison for each label.
    """

    kind = "compare"
    isolated = False
    systems: Sequence[Sequence[Score]]
    samples: int
    domains: Text | None = None

    def recipe(self) -> dict[str, Any]:
        return {
            "systems": [[run.name for run in runs] for runs in self.systems],
            "samples": self.samples,
            "domains": self.domains.path if self.domains else None,
        }

    def needs(self) -> Sequence[Step]:
        return [run for runs in self.systems for run in runs]

    def run(self, root: Path, options: DecoderOptions) -> None:
        systems = [np.array([run.statistics(root) for run in runs]) for runs in self.systems]
        labels = self.domains.read(root) if self.domains else [""] * systems[0].shape[1]
        metric = self.systems[0][0].metric.build()
        parts = []
        for label in sorted(set(labels)):
            rows = [row for row, row_label in enumerate(labels) if row_label == label]
            estimates = evaluation.estimates(metric, [system[:, rows] for system in systems], self.samples, _SEED)
            parts.append({"domain": label, "sentences": len(rows), "estimates": list(map(asdict, estimates))})
        write_json(root / self.path / "estimates.json", parts)

    def parts(self, root: Path) -> list[dict[str, Any]]:
        """For each domain, or for the whole set: its label, its size, and an estimate for each system."""
        return json.loads((root / self.path / "estimates.json").read_bytes())
