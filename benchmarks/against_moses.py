"""Time moses-ext beside the Moses in MOSES_BIN, with the same threads. Without Moses, print our own figures."""

import argparse
import os
import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from against_binarised import compare_on_binarised_tables
from corpus_folder import CorpusFolder
from measuring import MOSES_EXT, Cost, head, mean_total, print_comparison, print_heading, run
from sacrebleu import BLEU
from stock_moses import StockMoses, search_flags

from moses_ext.util.parallel import thread_count

POP_LIMITS = (400, 500, 700, 1000, 2000)
SCORE_ROUNDING = 1e-5


class Bench:
    def __init__(self, corpus: CorpusFolder, work: Path, threads: int, programs: str | None) -> None:
        self.corpus, self.work, self.threads, self.test = corpus, work, threads, corpus.source(corpus.test)
        self.moses = StockMoses(Path(programs).resolve(), corpus, work, threads) if programs else None

    def ours(
        self, *command: object, threads: int | None = None, stdin: Path | None = None, stdout: str = "stdout"
    ) -> Cost:
        return run(self.work, *MOSES_EXT, *command, "--threads", threads or self.threads, stdin=stdin, stdout=stdout)

    def peer(self, source: Path, *flags: object) -> Cost | None:
        if not self.moses:
            return None
        options = ["-f", self.moses.filtered(self.test), *search_flags(), "-threads", self.threads]
        return run(self.work, self.moses.program, *options, "-v", 0, *flags, stdin=source, stdout="moses.out")

    def bleu(self, name: str) -> str:
        output, reference = (
            path.read_bytes().decode().removesuffix("\n").split("\n")
            for path in (self.work / name, self.corpus.target(self.corpus.test))
        )
        return f"{BLEU(tokenize='none', force=True).corpus_score(output, [reference]).score:.2f}"

    def training(self) -> None:
        ours = self.ours("train", *self.corpus.training_flags(), "--context", "lsi", "--out", "ours")
        print_comparison("aligned corpus to a model, with LM and LSI", ours, self.moses and self.moses.train())

    def tuning(self, most_iterations: int) -> None:
        dev = self.corpus.dev
        ours = self.ours("tune", "ours", "--src", self.corpus.source(dev), "--ref", self.corpus.target(dev))
        peer, iterations = self.moses.tune(most_iterations) if self.moses else (None, 0)
        note = f"mert-moses.pl: {iterations} iterations of at most {most_iterations}" if peer else ""
        print_comparison("a whole tune", ours, peer, note)
        if self.moses:
            lists, peer = self.moses.mert_once()
            grouped = "--scorer", "gn", "--criterion", "bw", "--out", "gn"
            ours = self.ours("fit", "--nbest", lists, "--ref", self.corpus.target(dev), *grouped)
            print_comparison("training the grouped network once", ours, peer, "the peer is one run of mert")

    def decoding(self) -> None:
        """Our pop limit rises until the mean model score is as good as Moses's."""
        peer = self.peer(self.test, "-n-best-list", "moses.nbest", 1)
        if not (self.moses and peer):
            return
        wanted, ini = mean_total(self.work / "moses.nbest"), self.moses.filtered(self.test)
        for limit in POP_LIMITS:
            flags = [*search_flags(limit), "-threads", self.threads, "-n-best-list", "ours.nbest", 1]
            ours = run(self.work, *MOSES_EXT, "decode", "-f", ini, *flags, stdin=self.test)
            if (reached := mean_total(self.work / "ours.nbest")) >= wanted - SCORE_ROUNDING:
                break
        note = f"mean model score {reached:.4f} at pop limit {limit}; Moses {wanted:.4f} at {POP_LIMITS[0]}"
        print_comparison("decoding the same filtered table", ours, peer, note)

    def translating(self) -> None:
        """Its peers are in the second table. On text tables, Moses would spend most of its time loading them."""
        ours = self.ours("translate", "ours", stdin=self.test, stdout="ours.out")
        gain = self.ours("translate", "ours", stdin=self.test, threads=1).seconds / ours.seconds
        note = f"BLEU {self.bleu('ours.out')}; {gain:.2f}x as fast as on one thread"
        print_comparison("translate, with context and network", ours, None, note)
        starting = self.ours("translate", "ours", stdin=head(self.test, 1, self.work / "line"))
        print_comparison("first translation after start", starting, None)

    def driving_moses(self, lines: int) -> None:
        """The peer's cost is the same for each sentence, so it runs on an even sample and is scaled to the set."""
        if not self.moses:
            return
        text, sample, bare = self.test.read_bytes().splitlines(keepends=True), self.work / "sample", self.work / "bare"
        sample.write_bytes(b"".join(chosen := text[:: max(len(text) // lines, 1)]))
        # With no build_binary beside it, Moses gets the language model as ARPA.
        bare.mkdir()
        shutil.copy(self.moses.program, bare)
        for name, programs in (("ARPA", bare), ("KenLM binary", self.moses.program.parent)):
            command = "translate", "ours", "--decoder", "moses", "--moses", programs, "--pop-limit", 400
            # The first run writes the language model for Moses, which both modes then reuse.
            self.ours(*command, stdin=head(self.test, 1, self.work / "line"))
            start = self.ours(*command, stdin=self.work / "line")
            together = self.ours(*command, stdin=self.test)
            apart = self.ours(*command, "--process-per-sentence", stdin=sample)
            each = (apart.seconds - start.seconds) / max(len(chosen) - 1, 1)
            scaled = replace(apart, seconds=start.seconds + each * (len(text) - 1))
            note = f"the peer is one Moses run per sentence, scaled from {len(chosen)} lines"
            print_comparison(f"per-sentence tables through stock Moses, {name}", together, scaled, note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    CorpusFolder.add_options(parser)
    parser.add_argument("--threads", type=int, help="for both sides; by default all cores")
    parser.add_argument("--mert-iterations", type=int, default=25, help="a lower cap understates Moses's time")
    parser.add_argument("--lines", type=int, default=60, help="test lines for one Moses run per sentence")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the models and outputs")
    parser.add_argument("--only-binarised", action="store_true", help="as for raw text: only `translate` is timed")
    parser.add_argument("--rounds", type=int, default=3, help="of timings on binarised tables; the median counts")
    options = parser.parse_args()
    corpus = CorpusFolder.of(options)
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=options.only_binarised)
    with nullcontext(options.keep) if options.keep else TemporaryDirectory() as work:
        folder, threads, programs = Path(work).resolve(), thread_count(options.threads), os.environ.get("MOSES_BIN")
        if corpus.is_aligned and not options.only_binarised:
            bench = Bench(corpus, folder, threads, programs)
            print_heading("work", "moses-ext", "Moses", "ratio", "note")
            bench.training()
            bench.tuning(options.mert_iterations)
            bench.decoding()
            bench.translating()
            bench.driving_moses(options.lines)
            print()
        compare_on_binarised_tables(corpus, Path(programs or "").resolve(), folder, threads, options.rounds)


if __name__ == "__main__":
    main()
