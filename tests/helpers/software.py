"""A made-up program's English-German catalogue, and models of it."""

import random

import polib
import pytest

import moses_ext
from tuning import TuningSettings

NOUNS = {
    "file": "Datei",
    "page": "Seite",
    "group": "Gruppe",
    "list": "Liste",
    "template": "Vorlage",
    "task": "Aufgabe",
    "note": "Notiz",
    "table": "Tabelle",
    "column": "Spalte",
    "row": "Zeile",
}
VERBS = {"delete": "löschen", "open": "öffnen", "copy": "kopieren", "save": "speichern", "print": "drucken"}
PATTERNS = [
    ("{Verb} {noun}", "{Nomen} {tun}"),
    ("Please {verb} the {noun}.", "Bitte die {Nomen} {tun}."),
    ("You cannot {verb} this {noun} now.", "Sie können diese {Nomen} jetzt nicht {tun}."),
    ("{Verb} the {noun} %s", "Die {Nomen} %s {tun}"),
    ("We will {verb} one {noun} today.", "Wir werden heute eine {Nomen} {tun}."),
]
LONG = (
    "Sadly nobody here has ever managed to restore the {} after such a crash",
    "Nach einem solchen Absturz ist es hier „leider“ noch NIEMANDEM gelungen, die {} zu retten",
)
ENTRIES = [
    {"msgid": "Password", "msgstr": "Passwort"},
    {"msgid": "Reset password", "msgstr": "Passwort zurücksetzen"},
    {"msgid": "OK", "msgstr": "OK"},
    {"msgid": "Name: ", "msgstr": "Name\xa0:  "},
    {"msgid": "First line\nsecond line\n", "msgstr": "Erste Zeile\n  zweite Zeile\n"},
    {"msgid": "Keep 1.5 GB for 30 days", "msgstr": "30 Tage lang 1,5 GB aufheben"},
    {"msgid": "May", "msgstr": "Mai"},
    {"msgid": "May", "msgctxt": "permission", "msgstr": "Darf"},
    {"msgid": "%s of %d", "msgstr": "%2$d: davon %1$s", "flags": ["c-format"]},
    {"msgid": "%d file", "msgid_plural": "%d files", "msgstr_plural": {0: "%d Datei", 1: "%d Dateien"}},
    {"msgid": "Delete all files", "msgstr": "Alle Dateien löschen"},
    {"msgid": "Delete all pages", "msgstr": "Alle Seiten löschen"},
    {"msgid": "Open all files", "msgstr": "Alle Dateien öffnen"},
    {"msgid": LONG[0].format("file"), "msgstr": LONG[1].format("Datei")},
    {"msgid": "word " * 90, "msgstr": "Viel zu lang"},
]


def software_pairs():
    pairs = [
        (source.format(Verb=verb.title(), verb=verb, noun=noun), target.format(Nomen=nomen, tun=tun))
        for source, target in PATTERNS
        for verb, tun in VERBS.items()
        for noun, nomen in NOUNS.items()
    ]
    return random.Random(1).sample(pairs, len(pairs))


def write_catalogue(path, entries, language="de", plural_forms="nplurals=2; plural=(n != 1);"):
    catalogue = polib.POFile()
    catalogue.metadata = {
        "Language": language,
        "Content-Type": "text/plain; charset=UTF-8",
        "Plural-Forms": plural_forms,
    }
    catalogue.extend(polib.POEntry(**entry) for entry in entries)
    catalogue.save(str(path))
    return path


def train_software(folder, **settings):
    """The last 70 of `software_pairs` are not trained on."""
    entries = [{"msgid": source, "msgstr": target} for source, target in software_pairs()[:-70]]
    # Without single words, the aligner could as well pair every verb with a noun.
    words = [{"msgid": source, "msgstr": target} for source, target in (NOUNS | VERBS).items()]
    words = [{**entry, "msgctxt": str(number)} for entry in words for number in range(4)]
    catalogue = write_catalogue(folder / "de.po", [*ENTRIES, *entries, *words])
    chosen = moses_ext.TrainingSettings(**{"context": "tfidf", "lm_order": 3, **settings})
    return moses_ext.train(folder / "model", corpus=catalogue, src_lang="en", tgt_lang="de", settings=chosen, threads=1)


def tune_software(model, folder):
    for side, name in enumerate(("dev.en", "dev.de")):
        (folder / name).write_text("".join(f"{pair[side]}\n" for pair in software_pairs()[-60:]), encoding="utf-8")
    moses_ext.tune(model, folder / "dev.en", folder / "dev.de", TuningSettings(iterations=2, nbest=20))
    return moses_ext.Model(model)


@pytest.fixture(scope="session")
def software(tmp_path_factory):
    return train_software(tmp_path_factory.mktemp("software"))


@pytest.fixture(scope="session")
def tuned_software(software, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned-software")
    return tune_software(software.copy_to(folder / "model"), folder)


@pytest.fixture
def own_software(software, tmp_path):
    """A copy to change."""
    return software.copy_to(tmp_path / "model")
