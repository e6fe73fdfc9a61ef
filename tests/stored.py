"""Stores small examples of today's formats, which every later release must open.

    python tests/stored.py

Writes project/stored/VERSION.tar.xz, and VERSION.json with what they give. Run it once for each new format version.
"""

import json
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from toy import toy_rows, write_rows

import moses_ext
import tuning
from moses_ext.manifest import FORMAT_VERSION
from moses_ext.neural import NeuralModel, NeuralSettings, train_neural

STORED = Path(__file__).parent / "project" / "stored"
# Short, so that a better search will find the same translations.
SENTENCES = ["The duck crosses the deep river.", "The clerk pays Ana's 3 coins."]
EXPERIMENT = """
[corpora.toy]
src_lang = "en"
tgt_lang = "es"
tests.test = { src = "dev.en", ref = "dev.es" }

[systems]
copied.outputs.test = "dev.en"
perfect.outputs.test = "dev.es"

[report]
metrics = ["chrf"]
samples = 10
"""


def observe(folder):
    """What the stored things give: texts, which must stay the same, and numbers, which may differ by rounding."""
    texts, numbers = {}, {}
    for name in ("phrases", "rules"):
        texts[name] = moses_ext.translate(folder / name, SENTENCES)
        (chosen,) = [entry for entry in moses_ext.explain(folder / name, SENTENCES[0]).entries if entry.chosen]
        numbers |= {f"{name} {key}": value for key, value in {**chosen.features, "score": chosen.score}.items()}
    scorer, first = tuning.Scorer.load(folder / "scorer.safetensors"), next(tuning.read_nbest(folder / "nbest"))
    texts["scorer"] = first.hypotheses[scorer.choose(first)]
    numbers |= {f"scorer {entry}": score for entry, score in enumerate(scorer.score(first).tolist())}
    numbers["neural"] = NeuralModel.load(folder / "neural").score(["the", "boat"], ["el barco"]).item()
    return {"texts": texts, "numbers": numbers}


def make(folder):
    rows = [row for row in toy_rows(120, seed=1) if "bank" not in row[0]]
    raw = [
        (f"{en.capitalize()}.", f"{es.capitalize()}.", f"{links} {len(en.split())}-{len(es.split())}")
        for en, es, links in rows
    ]
    corpus, dev = write_rows(folder / "train", raw[:24]), write_rows(folder / "dev", raw[24:])
    for name, training, settings in (
        ("phrases", {"context": "lsi"}, {"scorer": "tlayer:3", "criterion": "bw", "l1": 1e-4}),
        (
            "rules",
            {"context": "tfidf", "hierarchical": True, "empty_targets": True},
            {"scorer": "tlayer:3", "criterion": "bw", "l1": 1e-4, "in_search": True},
        ),
    ):
        chosen = moses_ext.TrainingSettings(lm_order=3, **training)
        model = moses_ext.train(folder / name, src_lang="en", tgt_lang="es", **corpus, settings=chosen)
        moses_ext.tune(model, dev["src"], dev["tgt"], tuning.TuningSettings(iterations=6, nbest=10, **settings))

    entries = (
        "x y z w ||| LM0= -1 Own= 0 ||| -1",
        "a b c d ||| LM0= -2 Own= 1 ||| -2",
        "a b ||| LM0= -3 Own= 1 ||| -3",
    )
    (folder / "nbest").write_text("".join(f"{number} ||| {entry}\n" for number in range(12) for entry in entries))
    lists = list(tuning.read_nbest(folder / "nbest"))
    tuning.fit([lists], [["a b c d"]] * 12, tuning.TuningSettings("tlayer:2")).save(folder / "scorer.safetensors")

    source, target = ([row[side].split() for row in rows] for side in (0, 1))
    train_neural(source, target, folder / "neural", NeuralSettings(epochs=1, width=4, subwords=20, device="cpu"))

    (folder / "experiment.toml").write_text(EXPERIMENT)
    moses_ext.run_experiment(folder / "experiment.toml", folder / "experiment")


def lasting(member):
    """Leaves out checkpoints, reports, and who made the files."""
    if "work" in Path(member.name).parts or Path(member.name).stem == "report":
        return None
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main():
    archive = STORED / f"{FORMAT_VERSION}.tar.xz"
    if archive.exists():
        sys.exit(f"{archive} exists, and stands for what users have stored. Raise the format version for a new one.")
    with TemporaryDirectory() as name:
        make(Path(name))
        expected = json.dumps(observe(Path(name)), indent=1, ensure_ascii=False)
        STORED.mkdir(exist_ok=True)
        (STORED / f"{FORMAT_VERSION}.json").write_text(f"{expected}\n", encoding="utf-8")
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(name, ".", filter=lasting)


if __name__ == "__main__":
    main()
