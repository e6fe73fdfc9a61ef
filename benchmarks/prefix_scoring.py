"""Time prefix-shared scoring against plain scoring, and check that their scores agree.

python benchmarks/prefix_scoring.py NEURAL_MODEL_FOLDER TOKENISED_SOURCE NBEST[.gz]
"""

import argparse
import gzip
import time
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from moses_ext.neural import NeuralModel

TOLERANCE = 1e-3


def read_lists(path: Path) -> Iterator[tuple[int, list[str]]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="\n") as lines:
        entries = (line.split("|||") for line in lines if line.strip())
        for number, group in groupby(entries, key=lambda fields: int(fields[0])):
            yield number, [fields[1] for fields in group]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "nbest"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--lists", type=int, default=200, help="how many lists to score (default 200)")
    options = parser.parse_args()
    model = NeuralModel.load(options.model)
    sources = options.source.read_bytes().decode("utf-8-sig").split("\n")
    lists = list(islice(read_lists(options.nbest), options.lists))
    shared_seconds = plain_seconds = difference = 0.0
    for number, hypotheses in lists:
        source, started = sources[number].split(), time.process_time()
        shared = model.score(source, hypotheses)
        between = time.process_time()
        plain = model.score_plainly(source, hypotheses)
        plain_seconds += time.process_time() - between
        shared_seconds += between - started
        difference = max(difference, float(np.abs(shared - plain).max()))
    print(f"{len(lists)} lists, {sum(len(hypotheses) for _, hypotheses in lists)} hypotheses")
    print(f"plain   {1000 * plain_seconds / len(lists):.1f} ms of CPU per list")
    print(f"shared  {1000 * shared_seconds / len(lists):.1f} ms of CPU per list")
    print(f"ratio   {plain_seconds / shared_seconds:.1f}")
    print(f"largest difference in log probability: {difference:.1e}")
    if difference > TOLERANCE:
        raise SystemExit("the two ways of scoring disagree")


if __name__ == "__main__":
    main()
