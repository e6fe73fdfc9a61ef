"""The names inside a model's folder, and telling our files from the user's. docs/models.md has the layout."""

import re
from pathlib import Path

MANIFEST = "manifest.json"
PARTS = "parts"
WORK = "work"
WRITER_LOCK = ".lock"
JOURNAL = "additions-{}.log"
MARKER = ".moses-ext"
"""Made before anything else, so that what an interrupted first command leaves is known for ours."""

_PART_NAME = re.compile(r"[a-z][a-z0-9-]*-[0-9a-f]{8}")


def is_part_name(name: str) -> bool:
    return bool(_PART_NAME.fullmatch(name))


def belongs_to_model(path: Path) -> bool:
    """Whether `path` is some model's manifest or journal, or lies among its parts."""
    real = path.resolve()
    for entry in (real, *real.parents):
        is_ours = entry.name in (MANIFEST, PARTS) or entry.match(JOURNAL.format("*"))
        if is_ours and (entry.parent / MANIFEST).is_file() and (entry.parent / PARTS).is_dir():
            return True
    return False
