"""Runs a moses-ext command for the Makefile, unless it has already run with the same words on the same files.

make's own time stamps would not do: they miss a changed setting, and a path with a space cannot be a target.
"""

import argparse
import hashlib
import json
import os
import shlex
import sys
from contextlib import ExitStack, redirect_stdout
from itertools import pairwise
from pathlib import Path

from moses_ext import ModelError, MosesExtError, cli
from moses_ext.model.manifest import Manifest
from moses_ext.text.corpus import corpus_files_in
from moses_ext.util.files import check_output, replacing, write_text
from moses_ext.util.ownership import WORK

_MODEL_MAKERS = ("train", "attach")
_CORPUS_OPTIONS = ("--src", "--tgt", "--corpus", "--alignment")
_WITHOUT_EFFECT = ("--threads", "--scheduler")
_REFUSED = (1, 2)  # exit statuses after which nothing has changed


def digest(path: Path) -> str | None:
    if path.is_dir():
        listing = sorted((entry.name, entry.stat().st_size, entry.stat().st_mtime_ns) for entry in path.iterdir())
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def one_option_per_file(words: list[str]) -> list[str]:
    """`CORPUS = a.po b.po` arrives as one word."""
    spread = []
    for before, word in pairwise(["", *words]):
        first, *further = _listed_files(word) if before in _CORPUS_OPTIONS else [word]
        spread.append(first)
        for name in further:
            spread += [before, name]
    return spread


def _listed_files(value: str) -> list[str]:
    """A path may hold spaces, so a value is a list only if it names nothing, and one of its words does."""
    try:
        names = list(map(os.path.expanduser, shlex.split(value)))
    except ValueError:
        return [value]
    return names if not os.path.lexists(value) and any(map(os.path.lexists, names)) else [value]


def inputs(words: list[str], output: Path | None) -> dict[str, object]:
    """The command, and the content of each file that it names."""
    split = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    kept = [word for before, word in pairwise(["", *split]) if not {before, word}.intersection(_WITHOUT_EFFECT)]
    # Path.is_file raises on a word that is too long for a name.
    files = [path for path in map(Path, kept) if path != output and len(path.name.encode()) < 256 and path.is_file()]
    for before, word in pairwise(kept):
        if before == "--corpus" and os.path.isdir(word):  # noqa: PTH112 (as above)
            files += corpus_files_in(Path(word))
    return {"words": kept, "files": {str(path): digest(path) for path in files}}


def results(command: str, model: Path | None, output: Path | None) -> dict[str, object]:
    """What must still hold after a run. `tune` and `add` do not outdate training, nor `add` tuning."""
    try:
        manifest = Manifest.read(model) if model else None
    except ModelError:
        manifest = None
    parts = manifest.parts if manifest else {}
    if command in _MODEL_MAKERS:
        return {"model": bool(parts)}
    if command == "tune":
        return {"model": parts.get("tuning"), "output": output and digest(output)}
    additions = digest(model / manifest.journal) if model and manifest and manifest.journal else None
    return {"model": parts, "additions": additions, "output": output and digest(output)}


def run(words: list[str], stdout: Path | None) -> None:
    print(shlex.join(["moses-ext", *words]) + (f" > {shlex.quote(str(stdout))}" if stdout else ""), file=sys.stderr)
    sys.argv[1:] = words
    with ExitStack() as stack:
        if stdout:
            check_output(stdout)
            file = stack.enter_context(stack.enter_context(replacing(stdout)).open("w", encoding="utf-8"))
            stack.enter_context(redirect_stdout(file))
        try:
            cli.main()
        except SystemExit as end:
            if end.code:
                raise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="the model that the command makes or reads")
    parser.add_argument("--output", type=Path, help="the file or folder that it writes")
    parser.add_argument("--stdout", type=Path, help="a file for its standard output")
    parser.add_argument("--flags", default="", help="more of its options, split as by a shell but never expanded")
    parser.add_argument("words", nargs="+")
    arguments = parser.parse_args()
    try:
        words = [*one_option_per_file(arguments.words), *shlex.split(arguments.flags)]
    except ValueError as error:
        sys.exit(f"Error: {error} in the flags {arguments.flags}")

    command, model, output = words[0], arguments.model, arguments.output or arguments.stdout
    if not (model or output):  # `run` keeps its own records
        run(words, None)
        return
    if output:
        record = output.absolute().with_name(f".{output.name}.made")
    else:
        record = model / WORK / ("train.made" if command in _MODEL_MAKERS else "tune.made")
    wanted, last = inputs(words, output), record.read_text() if record.is_file() else None
    if last == json.dumps([wanted, results(command, model, output)]):
        print(f"{command}: {output or model} is up to date.", file=sys.stderr)
        return

    record.unlink(missing_ok=True)
    try:
        run(words, arguments.stdout)
    except SystemExit as end:
        if last and end.code in _REFUSED:
            write_text(record, last)
        raise
    write_text(record, json.dumps([wanted, results(command, model, output)]))


if __name__ == "__main__":
    try:
        main()
    except (MosesExtError, OSError) as error:
        sys.exit(f"Error: {error}")
