"""A folder with train.L1 and train.L2, a development and a test set. With train.align, the text is tokenised."""

import argparse
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CorpusFolder:
    folder: Path
    src_lang: str
    tgt_lang: str
    dev: str
    test: str

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--corpus", type=Path, required=True, help=__doc__)
        parser.add_argument("--languages", metavar="L1-L2", help="by default from the folder's path, as in en-hi/")
        parser.add_argument("--dev", help="the development files' stem; by default the first with dev or val in it")
        parser.add_argument("--test", help="the test files' stem; by default the first with test in it")

    @classmethod
    def of(cls, options: argparse.Namespace) -> "CorpusFolder":
        folder = options.corpus.resolve()
        pairs = [name.split("-") for name in ([options.languages] if options.languages else folder.parts)]
        found = [pair for pair in pairs if len(pair) == 2 and all((folder / f"train.{s}").is_file() for s in pair)]
        if not found:
            raise SystemExit(f"{folder} needs train.L1 and train.L2. Name L1-L2 with --languages.")
        stems = sorted(path.stem for path in folder.glob(f"*.{found[-1][0]}"))
        dev = options.dev or next((stem for stem in stems if "dev" in stem or "val" in stem), None)
        test = options.test or next((stem for stem in stems if "test" in stem), None)
        if dev not in stems or test not in stems:
            raise SystemExit(f"Choose --dev and --test from the sets in {folder}: {', '.join(stems)}.")
        return cls(folder, found[-1][0], found[-1][1], dev, test)

    def source(self, stem: str) -> Path:
        return self.folder / f"{stem}.{self.src_lang}"

    def target(self, stem: str) -> Path:
        return self.folder / f"{stem}.{self.tgt_lang}"

    @property
    def is_aligned(self) -> bool:
        return (self.folder / "train.align").is_file()

    def training_flags(self) -> list[object]:
        """For `moses-ext train`."""
        files = "--src", self.source("train"), "--tgt", self.target("train")
        links = ("--alignment", self.folder / "train.align", "--tokenized") if self.is_aligned else ()
        return [*files, "--src-lang", self.src_lang, "--tgt-lang", self.tgt_lang, *links]
