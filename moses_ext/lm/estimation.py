"""A language model from monolingual text, which may be far larger than the parallel corpus."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from moses_ext.errors import InputError
from moses_ext.lm.kneser_ney import estimate
from moses_ext.lm.storage import read_arpa
from moses_ext.native._core import LanguageModel
from moses_ext.text.bilingual import plain_lines
from moses_ext.text.numbered import NumberedText
from moses_ext.text.reading import iter_lines
from moses_ext.util.parallel import blocks
from moses_ext.util.progress import step, track

# Our estimator counts in memory. From LMPLZ_FROM words on, the user's lmplz, which counts on disk, takes over.
LMPLZ_FROM, MAX_WORDS_IN_MEMORY = 20_000_000, 200_000_000
LMPLZ_MEMORY = "30%"
_LINES_PER_BLOCK = 200_000
_LONGEST_UNPRUNED = 2


def read_monolingual(
    paths: Sequence[Path], tokenise: Callable[[Sequence[str]], Iterable[Sequence[str]]]
) -> NumberedText:
    """The files' lines as tokens, without the empty ones."""

    def sentences(path: Path) -> Iterator[Sequence[str]]:
        has_text = False
        for block in blocks(track(plain_lines(iter_lines(path), path), f"Reading {path}"), _LINES_PER_BLOCK):
            for tokens in filter(None, tokenise(block)):
                has_text = True
                yield tokens
        if not has_text:
            raise InputError(f"{path} has no text.")

    return NumberedText.of(chain.from_iterable(map(sentences, paths)))


def estimate_any_size(text: NumberedText, order: int, work: Path, compact: bool = False) -> LanguageModel:
    """The same model by either estimator. lmplz keeps its temporary files under `work`.

    A `compact` one lacks the longer n-grams that occur only once, which are three quarters of all.
    """
    longest_unpruned = _LONGEST_UNPRUNED if compact else order
    folders = [os.environ[name] for name in ("MOSES_BIN", "PATH") if os.environ.get(name)]
    lmplz = shutil.which("lmplz", path=os.pathsep.join(folders))
    with step("Estimating a language model"):
        if lmplz and len(text.tokens) >= LMPLZ_FROM:
            return _run_lmplz(lmplz, text, order, longest_unpruned, work)
        if len(text.tokens) > MAX_WORDS_IN_MEMORY:
            raise InputError(
                f"A language model of more than {MAX_WORDS_IN_MEMORY:,} words needs KenLM's lmplz. "
                "Put it in MOSES_BIN or on the PATH, or bring a model with --lm."
            )
        return estimate(text, order, longest_unpruned=longest_unpruned)


def _run_lmplz(lmplz: str, text: NumberedText, order: int, longest_unpruned: int, work: Path) -> LanguageModel:
    work.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=work) as name:
        folder = Path(name)
        with (folder / "text").open("wb") as out:
            out.writelines(f"{' '.join(sentence)}\n".encode() for sentence in text)
        command = [str(Path(lmplz).absolute()), "-o", str(order), "-S", LMPLZ_MEMORY, "--discount_fallback"]
        if longest_unpruned < order:
            command += ["--prune", *["0"] * longest_unpruned, "1"]
        done = subprocess.run(
            [*command, "-T", "./", "--text", "text", "--arpa", "arpa"], cwd=folder, capture_output=True
        )
        if done.returncode:
            raise InputError(f"{lmplz} failed: {done.stderr[-500:].decode(errors='replace').strip()}")
        return read_arpa(folder / "arpa")
