"""Tables that are joined within a path, and shared between paths, keep their own columns."""

import math
import subprocess

import pytest
from toy import parse_nbest, run_decode

TABLES = [
    {"a ||| x": [0.9, 0.8], "a ||| y": [0.7, 0.6], "b ||| z": [0.5, 0.45]},
    {"a ||| x": [0.4], "b ||| z": [0.35]},
    {"a ||| y": [0.3, 0.25, 0.2], "b ||| z": [0.15, 0.1, 0.05]},
]
WEIGHTS = [[0.1, 0.2], [0.3], [0.4, 0.5, 0.6]]
ALL_WEIGHTS = [weight for row in WEIGHTS for weight in row]
PATHS = [[[0, 1], [0, 2]], [[1, 0], [2, 0]], [[0, 1], [1, 0], [2]], [[2], [0, 1, 2]], [[0, 0, 1], [2]]]


def write_system(folder, paths):
    lines = ["[input-factors]", "0", "[distortion-limit]", "0", "[mapping]"]
    lines += [f"{number} T {table}" for number, path in enumerate(paths) for table in path]
    lines += ["[feature]", "UnknownWordPenalty"]
    for number, table in enumerate(TABLES):
        rows = (f"{pair} ||| {' '.join(map(str, scores))}\n" for pair, scores in table.items())
        (folder / f"table{number}").write_text("".join(rows))
        lines.append(
            f"PhraseDictionaryMemory name=TM{number} num-features={len(WEIGHTS[number])} "
            f"path={folder}/table{number} input-factor=0 output-factor=0"
        )
    lines += ["[weight]", *(f"TM{number}= {' '.join(map(str, row))}" for number, row in enumerate(WEIGHTS))]
    (folder / "moses.ini").write_text("".join(f"{line}\n" for line in lines))
    return ["-f", str(folder / "moses.ini"), "-n-best-list", "-", "100"]


def by_hand(source, paths):
    """A word has an entry for each path whose tables all have the pair. Other tables' columns are 0."""
    entries = []
    for path in paths:
        for pair in TABLES[path[0]]:
            if pair.startswith(source) and all(pair in TABLES[table] for table in path):
                features = []
                for table, weights in enumerate(WEIGHTS):
                    features += map(math.log, TABLES[table][pair]) if table in path else [0] * len(weights)
                total = math.fsum(w * value for w, value in zip(ALL_WEIGHTS, features, strict=True))
                entries.append((pair[-1], pytest.approx(features, abs=1e-4), pytest.approx(total, abs=1e-4), []))
    return sorted(entries, key=lambda entry: -entry[2].expected)


@pytest.mark.parametrize("paths", PATHS, ids=str)
def test_each_score_stands_in_its_tables_column(tmp_path, paths):
    lists = parse_nbest(run_decode(write_system(tmp_path, paths), "a\nb\n"))
    assert lists == {0: by_hand("a", paths), 1: by_hand("b", paths)}


@pytest.mark.parametrize("paths", PATHS, ids=str)
def test_moses_gives_the_same_lists(tmp_path, paths, moses_bin):
    command = [moses_bin / "moses", *write_system(tmp_path, paths)]
    printed = subprocess.run(command, input="a\nb\n", capture_output=True, text=True, check=True).stdout
    assert parse_nbest(printed) == {0: by_hand("a", paths), 1: by_hand("b", paths)}
