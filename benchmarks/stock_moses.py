"""A phrase-based system built and tuned by Moses's own scripts, with the settings that `train` has."""

import shutil
from pathlib import Path

from corpus_folder import CorpusFolder
from measuring import Cost, run


def search_flags(pop_limit: int = 400) -> list[str]:
    return ["-search-algorithm", "1", "-cube-pruning-pop-limit", str(pop_limit), "-s", str(pop_limit)]


class StockMoses:
    def __init__(self, programs: Path, corpus: CorpusFolder, work: Path, threads: int) -> None:
        self.program, self.ini = programs / "moses", work / "model" / "moses.ini"
        self._programs, self._scripts = programs, programs.parent / "scripts" / "training"
        self._corpus, self._work, self._threads = corpus, work, threads
        if not (self.program.is_file() and self._scripts.is_dir()):
            raise SystemExit(f"MOSES_BIN must hold the moses program, and have Moses's scripts/ beside it: {programs}")

    def train(self) -> Cost:
        corpus, work = self._corpus, self._work
        (work / "model").mkdir()
        for name in (corpus.source("train"), corpus.target("train")):
            shutil.copy(name, work)
        shutil.copy(corpus.folder / "train.align", work / "model" / "aligned.grow-diag-final-and")
        estimate = [self._programs / "lmplz", "-o", 5, "-S", "1G", "-T", work, "--discount_fallback"]
        cost = run(work, *estimate, stdin=corpus.target("train"), stdout="lm.arpa")
        return cost + run(
            work,
            *("perl", self._scripts / "train-model.perl", "-root-dir", work, "-corpus", work / "train"),
            *("-f", corpus.src_lang, "-e", corpus.tgt_lang, "-first-step", 4, "-alignment", "grow-diag-final-and"),
            *("-max-phrase-length", 10, "-reordering", "msd-bidirectional-fe", "-score-options", "--GoodTuring"),
            *("-lm", f"0:5:{work / 'lm.arpa'}:8", "-cores", self._threads, "-parallel"),
        )

    def tune(self, most_iterations: int) -> tuple[Cost, int]:
        """Also gives the number of times that it decoded. `ini` is then the tuned one."""
        corpus, folder = self._corpus, self._work / "mert-work"
        cost = run(
            self._work,
            *("perl", self._scripts / "mert-moses.pl", corpus.source(corpus.dev), corpus.target(corpus.dev)),
            *(self.program, self.ini, "--mertdir", self._programs, "--rootdir", self._scripts.parent),
            *("--working-dir", folder, "--return-best-dev", "--predictable-seeds", "--threads", self._threads),
            *("--maximum-iterations", most_iterations),
            *("--decoder-flags", " ".join([*search_flags(), "-threads", str(self._threads), "-v", "0"])),
        )
        self.ini = folder / "moses.ini"
        return cost, len(list(folder.glob("run*.best100.out*")))

    def mert_once(self) -> tuple[Path, Cost]:
        """The first lists that `tune` left, and the cost of `mert` on them alone, with its usual 20 restarts."""
        folder = self._work / "mert-work"
        width = len((folder / "run1.init.opt").read_text().splitlines()[0].split())
        files = "--ffile", "run1.features.dat", "--scfile", "run1.scores.dat", "--ifile", "run1.init.opt"
        cost = run(folder, self._programs / "mert", "-d", width, *files, "-n", 20, "--threads", self._threads)
        return folder / "run1.best100.out.gz", cost

    def filtered(self, source: Path) -> Path:
        """An ini whose tables hold only what `source` can use."""
        folder = self._work / "filtered"
        if not folder.exists():
            run(self._work, "perl", self._scripts / "filter-model-given-input.pl", folder, self.ini, source)
        return folder / "moses.ini"
