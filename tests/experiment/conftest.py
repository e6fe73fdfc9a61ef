import json
import re
import shutil

import pytest
from toy import toy_rows, write_rows

import moses_ext

EXPERIMENT = """\
title = "Banks"
seeds = [1, 2]

[corpora.toy]
src_lang = "en"
tgt_lang = "es"
tokenized = true
train = { src = "train.en", tgt = "train.es", alignment = "train.align" }
dev = { src = "dev.en", ref = "dev.es" }
tests.test = { src = "test.en", ref = "test.es", domains = "test.domain" }

[defaults]
flags = "-cube-pruning-pop-limit 20"
tuning = { scorer = "linear", iterations = 2, nbest = 5, mbr = false }

[systems.plain]
training.context = "none"
tune = false

[systems.context]
training.context = "tfidf"

[report]
metrics = ["bleu"]
samples = 200
dev = false
"""


class Lab:
    """A folder with the toy corpus and an experiment file."""

    def __init__(self, folder):
        self.folder, self.file, self.out = folder, folder / "banks.toml", folder / "out"

    def edit(self, old, new):
        text = self.file.read_text(encoding="utf-8")
        assert text.count(old) == 1
        self.file.write_text(text.replace(old, new), encoding="utf-8")

    def run(self, options=None, **arguments):
        options = options or moses_ext.DecoderOptions(threads=1)
        return moses_ext.run_experiment(self.file, self.out, options, **arguments)

    def report(self):
        return json.loads((self.out / "report.json").read_bytes())

    def timeless_report(self):
        """All that the JSON and the page say, but for what a clock measured and where the file lies."""
        report, page = self.report(), (self.out / "report.html").read_text(encoding="utf-8")
        report["tables"] = [table for table in report["tables"] if "(s)" not in table["columns"][-1]]
        report["steps"] = [step["path"] for step in report["steps"]]
        data = re.sub(r'_seconds": [^,}]+', "", json.dumps(report))
        page = re.sub(r"\(s\)</th>.*?</table>", "", page, flags=re.DOTALL)
        page = re.sub('class="(long|short) ', "", page)  # a path's length decides
        return [text.replace(str(self.folder), "") for text in (data, page)]

    def files(self):
        return {path: path.stat().st_mtime_ns for path in self.out.rglob("*") if path.is_file() and path.stat().st_size}


def new_lab(folder):
    rows = toy_rows(200, seed=1)
    unseen = [row for row in toy_rows(150, seed=2) if row not in rows]
    for name, own in {"train": rows, "dev": unseen[:20], "test": unseen[20:60]}.items():
        write_rows(folder / name, own)
    (folder / "test.domain").write_text("".join("bank\n" if "bank" in row[0] else "other\n" for row in own))
    (folder / "banks.toml").write_text(EXPERIMENT)
    return Lab(folder)


@pytest.fixture
def lab(tmp_path):
    return new_lab(tmp_path)


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    lab = new_lab(tmp_path_factory.mktemp("unbroken"))
    lab.steps = lab.run().steps
    return lab


@pytest.fixture
def finished(unbroken, tmp_path):
    """A copy to change."""
    return Lab(shutil.copytree(unbroken.folder, tmp_path / "copy"))
