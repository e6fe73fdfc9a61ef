"""Make a small English-Spanish corpus from the message catalogues of four Python web applications.

    python examples/demo_corpus.py OUT_FOLDER

Writes {train,dev,test}.{en,es,domain}. The wheels are downloaded to OUT_FOLDER/wheels and never installed.
Their text stays under their own licences.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from moses_ext.errors import MosesExtError
from moses_ext.text.corpus import read_corpus
from moses_ext.util.files import write_text

RELEASES = {"horizon": "27.0.0", "weblate": "2026.10.1", "wagtail": "8.1.1", "django": "5.2.20"}
HELD_OUT_PAIRS = 500
# Held-out messages are sentences: BLEU says little about one-word labels.
HELD_OUT_WORDS = range(4, 41)


class Pair(NamedTuple):
    en: str
    es: str
    domain: str


def fetch_wheel(name: str, version: str, folder: Path) -> Path:
    pattern = f"{name}-{version}-*.whl"
    if not any(map(zipfile.is_zipfile, folder.glob(pattern))):
        print(f"Downloading {name} {version}", file=sys.stderr)
        for damaged in folder.glob(pattern):
            damaged.unlink()
        # Weblate's wheel asks for a newer Python than this may be; only its text is used.
        options = ["--no-deps", "--only-binary=:all:", "--python-version=3.13", "--dest", str(folder)]
        command = [sys.executable, "-m", "pip", "download", *options, f"{name}=={version}"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            cause = result.stderr.strip().rpartition("\n")[2]
            raise MosesExtError(
                f"pip could not download {name} {version}: {cause}\n"
                f"Check the network and pip's index, or put the wheel in {folder}."
            )
    return next(folder.glob(pattern))


def spanish_pairs(wheel: Path, domain: str) -> Iterator[Pair]:
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as scratch:
        members = sorted(name for name in archive.namelist() if "/es/LC_MESSAGES/" in name)
        # Some wheels ship only the compiled catalogues.
        suffix = ".po" if any(name.endswith(".po") for name in members) else ".mo"
        for member in members:
            if member.endswith(suffix):
                sources, targets = read_corpus(archive.extract(member, scratch), "en", "es")
                yield from (Pair(en, es, domain) for en, es in zip(sources, targets, strict=True))


def split(pairs: list[Pair], seed: int) -> dict[str, list[Pair]]:
    """No held-out source occurs in another part, even in another case or with other punctuation."""

    def key(pair: Pair) -> str:
        return "".join(filter(str.isalnum, pair.en.lower()))

    distinct = list({(pair.en, pair.es): pair for pair in pairs}.values())
    candidates = list({key(pair): pair for pair in distinct if len(pair.en.split()) in HELD_OUT_WORDS}.values())
    held_out = random.Random(seed).sample(candidates, 2 * HELD_OUT_PAIRS)
    taken = set(map(key, held_out))
    train = [pair for pair in distinct if key(pair) not in taken]
    return {"train": train, "dev": held_out[:HELD_OUT_PAIRS], "test": held_out[HELD_OUT_PAIRS:]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT_FOLDER")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        wheels = {name: fetch_wheel(name, version, arguments.out / "wheels") for name, version in RELEASES.items()}
        pairs = [pair for name, wheel in wheels.items() for pair in spanish_pairs(wheel, name)]
        for part, rows in split(pairs, arguments.seed).items():
            for suffix, column in zip(Pair._fields, zip(*rows, strict=True), strict=True):
                write_text(arguments.out / f"{part}.{suffix}", "".join(f"{text}\n" for text in column))
            print(f"{part}: {len(rows):,} pairs", file=sys.stderr)
    except (MosesExtError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
