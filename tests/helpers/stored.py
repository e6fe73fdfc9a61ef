"""Stores small examples of today's formats, which every later release must open.

    python tests/helpers/stored.py [NAME [EXAMPLE...]]

Writes project/stored/NAME.tar.xz, and NAME.json with what its examples give. Run it without arguments once for each
new format version. A further set for the same version takes a name such as 2-more.
"""

import json
import re
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from names import names, word_for_word
from program import output
from software import train_software, tune_software
from suffixes import SEEN_FORMS, UNSEEN_FORMS, suffix_rows
from teaching import teach
from toy import toy_rows, write_rows

import moses_ext
import tuning
from moses_ext.model.editing import editing
from moses_ext.model.manifest import FORMAT_VERSION
from moses_ext.neural import NeuralModel, NeuralSettings, train_neural
from moses_ext.training.adding import corpus_to_join, note_pairs
from moses_ext.training.corpus_files import CorpusFiles
from moses_ext.training.selection import Selection

STORED = Path(__file__).parents[1] / "project" / "stored"
# Short, so that a better search will find the same translations.
SENTENCES = ["The duck crosses the deep river.", "The clerk pays Ana's 3 coins."]
MODELS = ("phrases", "rules", "autoencoder", "rescored", "attached", "tuned-ini", "compact")
# A stored model must go on cutting text as its corpus was cut.
WRITTEN_PAIRS = [
    ("Dr. Ana's well-known café, i.e. number 7", "Le café très connu du Dr Ana, soit le n° 7"),
    ("Open “%(name)s” at 12:30 for $1,200.50?", "Ouvrir «\xa0%(name)s\xa0» à 12:30 pour 1\xa0200,50\xa0$\u202f?"),
    ("See <b>/etc/hosts</b> and {count} files in 1999", "Voir <b>/etc/hosts</b> et {count} fichiers en 1999"),
    ("_Save the user_name", "_Enregistrer l’user_name"),
]
WRITTEN_LINES = [source.replace("1", "3").replace("name)", "file)") for source, _ in WRITTEN_PAIRS]
UNKNOWN_NAME_LINE = "We met Shokima today"
UNSEEN_FORMS_LINE = "Ana walks house with field near."
MEMORY_LINES = ["Name: ", "Keep 2.5 GB for 7 days", "OK", "Password", "Delete invoice", "Please save the row."]
SYNONYMS = ["el café está aquí", "el bar está aquí"]
PADDED = ["el café es tá", "el café"]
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
TRAINED_EXPERIMENT = """
[corpora.toy]
src_lang = "en"
tgt_lang = "es"
train = { src = "train.en", tgt = "train.es", alignment = "train.align" }
dev = { src = "dev.en", ref = "dev.es" }
tests.test = { src = "dev.en", ref = "dev.es", limit = 5 }

[systems.context]
training = { context = "tfidf", lm_order = 2 }
tuning = { iterations = 1, nbest = 5 }

[report]
metrics = ["bleu"]
samples = 10
"""


def synonym_list(texts):
    return tuning.NbestList(texts, [[0], [0]], [0, -0.1], ("LM0",))


def observe(folder):
    """What the stored things give: texts, which must stay the same, and numbers, which may differ by rounding."""
    texts, numbers = {}, {}
    for name in MODELS:
        if (folder / name).exists():
            texts[name] = moses_ext.translate(folder / name, SENTENCES)
            (chosen,) = [entry for entry in moses_ext.explain(folder / name, SENTENCES[0]).entries if entry.chosen]
            numbers |= {f"{name} {key}": value for key, value in {**chosen.features, "score": chosen.score}.items()}
    if (folder / "written").exists():
        model = moses_ext.Model(folder / "written" / "model")
        texts["written"] = moses_ext.translate(model, WRITTEN_LINES)
        texts["written tokens"] = [" ".join(model.codec.read(line).tokens) for line in WRITTEN_LINES]
    for name, line in (("guessing", UNKNOWN_NAME_LINE), ("subwords", UNSEEN_FORMS_LINE)):
        if (folder / name).exists():
            texts[name] = moses_ext.translate(folder / name, [line])
            (chosen,) = [entry for entry in moses_ext.explain(folder / name, line).entries if entry.chosen]
            numbers |= {f"{name} {key}": value for key, value in chosen.features.items()}
    if (folder / "memory").exists():
        texts["memory"] = moses_ext.translate(folder / "memory" / "model", MEMORY_LINES)
        as_json = output("translate", folder / "memory" / "model", "--json", stdin=MEMORY_LINES[-1])
        numbers["confidence"] = json.loads(as_json)["confidence"]
    if (folder / "scorer.safetensors").exists():
        scorer, first = tuning.Scorer.load(folder / "scorer.safetensors"), next(tuning.read_nbest(folder / "nbest"))
        texts["scorer"] = first.hypotheses[scorer.choose(first)]
        numbers |= {f"scorer {entry}": score for entry, score in enumerate(scorer.score(first).tolist())}
    if (folder / "reliability.safetensors").exists():
        scores = tuning.Scorer.load(folder / "reliability.safetensors").score(synonym_list(SYNONYMS))
        numbers |= {f"reliability {entry}": score for entry, score in enumerate(scores.tolist())}
    if (folder / "fillers.safetensors").exists():
        texts["fillers"] = PADDED[tuning.Scorer.load(folder / "fillers.safetensors").choose(synonym_list(PADDED))]
    if (folder / "neural").exists():
        numbers["neural"] = NeuralModel.load(folder / "neural").score(["the", "boat"], ["el barco"]).item()
    return {"texts": texts, "numbers": numbers}


class Examples:
    """Each method named in NAMES stores one thing in the folder."""

    NAMES = (
        *MODELS,
        "written",
        "guessing",
        "subwords",
        "memory",
        "scorer",
        "reliability",
        "fillers",
        "neural",
        "experiment",
        "trained-experiment",
    )

    def __init__(self, folder):
        self.folder = folder
        self.rows = [row for row in toy_rows(120, seed=1) if "bank" not in row[0]]
        raw = [
            (f"{en.capitalize()}.", f"{es.capitalize()}.", f"{links} {len(en.split())}-{len(es.split())}")
            for en, es, links in self.rows
        ]
        self.corpus, self.dev = write_rows(folder / "train", raw[:24]), write_rows(folder / "dev", raw[24:])

    def phrases(self):
        self._tune(self._train("phrases", context="lsi"), scorer="tlayer:3", criterion="bw", l1=1e-4)

    def rules(self):
        model = self._train("rules", context="tfidf", hierarchical=True, empty_targets=True)
        self._tune(model, scorer="tlayer:3", criterion="bw", l1=1e-4, in_search=True)

    def autoencoder(self):
        """Also has a monolingual language model, an internal test set, and MERT's weights with MBR."""
        more = {"mono": self.dev["tgt"], "dev": self.corpus["tgt"]}
        model = self._train("autoencoder", more, context="dae", internal_test=1, device="cpu")
        self._tune(model, scorer="mert", mbr=True)

    def rescored(self):
        """A neural part that scores and searches. Only it has seen the references' word order."""
        model = self._train("rescored", context="lsi")
        rows = [(en, re.sub(r"(\w+) (mojado|hondo|rico|alto)", r"\2 \1", es)) for en, es, _ in toy_rows(400, seed=3)]
        source, target = ([row[side].split() for row in rows] for side in (0, 1))
        with editing(model.folder) as draft:
            settings = NeuralSettings(epochs=12, width=8, subwords=120, device="cpu")
            draft.add_part("neural-forward", lambda part: train_neural(source, target, part, settings))
        dev = write_rows(self.folder / "reordered", [row for row in rows if "bank" not in row[0]])
        moses_ext.tune(model, dev["src"], dev["tgt"], tuning.TuningSettings(iterations=1, nbest=20))
        assert moses_ext.Model(model).scorer.network is not None

    def attached(self):
        tokens = write_rows(self.folder / "tokens", self.rows[:24])
        truecaser = self.folder / "truecase-model"
        truecaser.write_text("the (9/10) The (1)\n")
        settings = moses_ext.TrainingSettings(context="tfidf")
        model = moses_ext.attach(
            self.folder / "attached",
            moses_ini=self._moses_system(),
            src_lang="en",
            tgt_lang="es",
            **tokens,
            truecase_model=truecaser,
            settings=settings,
        )
        self._tune(model, scorer="linear")
        self._make_movable(model.folder)

    def tuned_ini(self):
        dev, out = write_rows(self.folder / "dev-tokens", self.rows[24:]), self.folder / "tuned-ini"
        settings = tuning.TuningSettings(iterations=2, nbest=10)
        moses_ext.tune_ini(self._moses_system(), dev["src"], dev["tgt"], settings, out=out)
        self._make_movable(out)

    def compact(self):
        """As a large corpus gets it, with clustered vectors."""
        with patch("moses_ext.index.lookup.EXACT_UP_TO", 10):
            model = self._train("compact", context="lsi")
        self._tune(model, scorer="linear")

    def written(self):
        teach(self.folder / "written", "en fr", WRITTEN_PAIRS)

    def guessing(self):
        """Transliterates. Also has two corpora, a development set held out of them, and a tuning for chrF."""
        pairs = [(f"We met {en.title()} today", f"Мы встретили {ru.title()} сегодня") for en, ru in names(130, seed=1)]
        rows = [(*pair, links) for pair, links in zip(pairs, word_for_word(pairs), strict=True)]
        corpora = write_rows(self.folder / "news", rows[:90]), write_rows(self.folder / "letters", rows[90:])
        files = {role: [corpus[role] for corpus in corpora] for role in corpora[0]}
        settings = moses_ext.TrainingSettings(context="tfidf", lm_order=3, hold_out=10)
        model = moses_ext.train(self.folder / "guessing", src_lang="en", tgt_lang="ru", **files, settings=settings)
        moses_ext.tune(model, settings=tuning.TuningSettings(scorer="linear", metric="chrf", iterations=1, nbest=10))

    def subwords(self):
        """Also has monolingual text, so that it holds every part of a subword system."""
        corpus = write_rows(self.folder / "suffixes", suffix_rows(200, SEEN_FORMS, seed=1))
        dev = write_rows(self.folder / "new-forms", suffix_rows(40, UNSEEN_FORMS, seed=2))
        settings = moses_ext.TrainingSettings(context="none", lm_order=3, subwords=110)
        more = {"mono": corpus["tgt"], "dev": dev["tgt"], "settings": settings}
        model = moses_ext.train(self.folder / "subwords", src_lang="en", tgt_lang="shp", **corpus, **more)
        moses_ext.tune(model, dev["src"], dev["tgt"], tuning.TuningSettings("linear", metric="chrf", iterations=2))
        assert moses_ext.Model(model).manifest.subword_weights

    def memory(self):
        """Has a catalogue's entries, a scorer that weighs repairs, and corrections both merged and in its journal."""
        folder = self.folder / "memory"
        folder.mkdir()
        model = tune_software(train_software(folder), folder)
        model = moses_ext.add(model, **write_rows(folder / "fix", [("OK", "Gut so")]))
        pairs = [("Password", "Kennwort"), ("Please print the invoice.", "Bitte die Rechnung drucken.")]
        files = CorpusFiles.typed(pairs, "typed")
        note_pairs(model, files, files.read("en", "de"), corpus_to_join(model, None), Selection())

    def scorer(self):
        entries = (
            "x y z w ||| LM0= -1 Own= 0 ||| -1",
            "a b c d ||| LM0= -2 Own= 1 ||| -2",
            "a b ||| LM0= -3 Own= 1 ||| -3",
        )
        nbest = self.folder / "nbest"
        nbest.write_text("".join(f"{number} ||| {entry}\n" for number in range(12) for entry in entries))
        scorer = tuning.fit([list(tuning.read_nbest(nbest))], [["a b c d"]] * 12, tuning.TuningSettings("tlayer:2"))
        scorer.save(self.folder / "scorer.safetensors")

    def reliability(self):
        """A scorer with weights of words."""
        scorer = tuning.fit([[synonym_list(SYNONYMS), synonym_list(SYNONYMS[::-1])] * 20], [SYNONYMS[:1]] * 40)
        assert scorer.inputs.reliability
        scorer.save(self.folder / "reliability.safetensors")

    def fillers(self):
        scorer = tuning.fit([[synonym_list(PADDED)] * 40], [["el café está"]] * 40, metric="chrf")
        assert scorer.fillers
        scorer.save(self.folder / "fillers.safetensors")

    def neural(self):
        source, target = ([row[side].split() for row in self.rows] for side in (0, 1))
        settings = NeuralSettings(epochs=1, width=4, subwords=20, device="cpu", members=2)
        train_neural(source, target, self.folder / "neural", settings)

    def experiment(self):
        self._run("experiment", EXPERIMENT)

    def trained_experiment(self):
        self._run("trained-experiment", TRAINED_EXPERIMENT)

    def _train(self, name, more_files=None, **settings):
        chosen = moses_ext.TrainingSettings(lm_order=3, **settings)
        files = {**self.corpus, **(more_files or {})}
        return moses_ext.train(self.folder / name, src_lang="en", tgt_lang="es", **files, settings=chosen)

    def _tune(self, model, **settings):
        chosen = tuning.TuningSettings(iterations=6, nbest=10, **settings)
        moses_ext.tune(model, self.dev["src"], self.dev["tgt"], chosen)

    def _run(self, name, text):
        (self.folder / f"{name}.toml").write_text(text)
        moses_ext.run_experiment(self.folder / f"{name}.toml", self.folder / name)

    def _moses_system(self):
        with TemporaryDirectory() as scratch:
            tokens = write_rows(Path(scratch) / "tokens", self.rows[:24])
            settings = moses_ext.TrainingSettings(context="none", lm_order=3, tokenized=True)
            model = moses_ext.train(Path(scratch) / "model", src_lang="en", tgt_lang="es", **tokens, settings=settings)
            return moses_ext.export(model, self.folder / "system")

    def _make_movable(self, model):
        """The user's files are named by absolute paths, which would not hold where the archive is unpacked."""
        with editing(model) as draft:
            draft.update(ini=draft.manifest.ini.replace(f"{self.folder}/", "../"))


def lasting(member):
    """Leaves out checkpoints, reports, files with this machine's paths, and who made the files."""
    path = Path(member.name)
    if "work" in path.parts or path.stem == "report" or path.name == "moses.ini":
        return None
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main(name=str(FORMAT_VERSION), *wanted):
    archive = STORED / f"{name}.tar.xz"
    if archive.exists():
        sys.exit(f"{archive} exists, and stands for what users have stored. Raise the format version for a new one.")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        examples = Examples(folder)
        for example in wanted or Examples.NAMES:
            getattr(examples, example.replace("-", "_"))()
        expected = json.dumps(observe(folder), indent=1, ensure_ascii=False)
        (STORED / f"{name}.json").write_text(f"{expected}\n", encoding="utf-8")
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(folder, ".", filter=lasting)


if __name__ == "__main__":
    main(*sys.argv[1:])
