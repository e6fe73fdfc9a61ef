"""What the owner of a translation memory gets: stored strings, corrections, near matches, terms, confidence, `fill`.

    python benchmarks/translation_memory.py --catalogues FOLDER --held-out FOLDER --language de --work FOLDER

`--catalogues` has the PO files of several projects, and `--held-out` those of one more, which is never trained on.
The peer is plain fuzzy matching: the translation of the stored source with the least edit distance.
"""

import argparse
import csv
import json
import random
import re
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import polib
from rapidfuzz import distance, process
from sacrebleu.metrics import BLEU, CHRF
from scipy.stats import spearmanr

import moses_ext
from moses_ext.text.corpus import read_corpus

BANDS = ((0.85, 1.0), (0.7, 0.85), (0.5, 0.7), (0.0, 0.5))
NUMBER = re.compile(r"(?<![\w%.,{$-])\d+(?![\w.,$}])", re.ASCII)
UNSEEN, CORRECTIONS, DEV = 2000, 100, 1000

Pairs = Sequence[tuple[str, str]]


def translate(model: Path, pairs: Pairs, memory: bool = True, glossary: Path | None = None) -> list[str]:
    translator = moses_ext.Translator(model, moses_ext.DecoderOptions(memory=memory), glossary=glossary)
    return list(translator.translate([source for source, _ in pairs]))


def bleu(outputs: Sequence[str], pairs: Pairs, language: str) -> float:
    return BLEU(trg_lang=language).corpus_score(outputs, [[target for _, target in pairs]]).score


def report_equal(name: str, outputs: Sequence[str], pairs: Pairs) -> None:
    wrong = [(*pair, output) for output, pair in zip(outputs, pairs, strict=True) if output != pair[1]]
    print(f"{name}: {len(pairs) - len(wrong):,} of {len(pairs):,}", *wrong[:3], sep="\n  ")


def catalogues_of(folder: Path, language: str) -> list[Path]:
    return sorted(folder.glob(f"**/{language}/LC_MESSAGES/*.po"))


def split_catalogues(folder: Path, language: str, out: Path, seed: int) -> Pairs:
    """Copy the catalogues to `out` without some entries whose source occurs once, and return those."""
    catalogues = [polib.pofile(str(path)) for path in catalogues_of(folder, language)]
    entries = [entry for catalogue in catalogues for entry in catalogue.translated_entries()]
    counts = Counter(" ".join(text.lower().split()) for entry in entries for text in (entry.msgid, entry.msgid_plural))
    single = [entry for entry in entries if entry.msgstr.strip() and counts[" ".join(entry.msgid.lower().split())] == 1]
    unseen = []
    for entry in random.Random(seed).sample(single, UNSEEN):
        unseen.append((" ".join(entry.msgid.split()), " ".join(entry.msgstr.split())))
        entry.msgstr = ""
    out.mkdir(parents=True)
    for number, catalogue in enumerate(catalogues):
        catalogue.metadata["Language"] = language
        catalogue.save(str(out / f"{number}.po"))
    return unseen


def stored_strings(model: Path, folder: Path) -> None:
    """As polib reads them, with line breaks and spaces. Those that were held out for tuning are not stored."""
    targets, plurals = defaultdict(list), set()
    for path in folder.glob("*.po"):
        for entry in polib.pofile(str(path)).translated_entries():
            if entry.msgid_plural:
                plurals |= {entry.msgid, entry.msgid_plural}
            elif entry.msgid.strip() and entry.msgstr.strip() and entry.msgid != "translator-credits":
                targets[entry.msgid].append(entry.msgstr)
    dev = set((moses_ext.Model(model).part("held-out-dev") / "internal-test.src").read_text().split("\n"))
    pairs = [
        (source, own[0])
        for source, own in targets.items()
        if len(set(own)) == 1 and source not in plurals and " ".join(source.split()) not in dev
    ]
    # `fill` and `serve` ask the memory for a whole text. To `translate`, a line break ends the line.
    opened = moses_ext.Model(model)
    report_equal("Stored texts that come back", [opened.memory.translation_of(text).text for text, _ in pairs], pairs)
    pairs = [pair for pair in pairs if "\n" not in "".join(pair)]
    report_equal("Stored lines that come back", translate(model, pairs), pairs)
    changed = []
    for source, target in pairs:
        for number in NUMBER.findall(source)[:1]:
            new = str(int(number) + 37)
            if source.count(number) == NUMBER.findall(target).count(number) == target.count(number) == 1:
                changed.append((source.replace(number, new), target.replace(number, new)))
    changed = [pair for pair in changed if pair[0] not in targets]
    report_equal("With one number changed", translate(model, changed), changed)
    templates = Counter(re.sub(r"\d+", "0", " ".join(source.split())) for source in targets)
    changed = [pair for pair in changed if templates[re.sub(r"\d+", "0", " ".join(pair[0].split()))] == 1]
    report_equal("Of those, where only one stored string fits", translate(model, changed), changed)


def corrections(model: Path, stored: Pairs, other_project: Pairs, work: Path) -> None:
    """Where the held-out project translates a stored source otherwise. They are added one by one."""
    known = dict(stored)
    pairs = [pair for pair in dict(other_project).items() if known.get(pair[0], pair[1]) != pair[1]][:CORRECTIONS]
    corrected = moses_ext.Model(model).copy_to(work / "corrected").folder
    for pair in pairs:
        with (work / "correction.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("source", "target"), pair])
        moses_ext.add(corrected, corpus=work / "correction.csv")
    report_equal("Corrections that win", translate(corrected, pairs), pairs)
    moses_ext.add(corrected, merge=True)
    report_equal("Corrections that win after a merge", translate(corrected, pairs), pairs)


def fuzzy_bands(name: str, models: Sequence[Path], stored: Pairs, pairs: Pairs, language: str) -> None:
    """`models` were tuned without and with the memory."""
    sources = [source for source, _ in stored]
    rates = process.cdist([source for source, _ in pairs], sources, scorer=distance.Levenshtein.normalized_similarity)
    systems = [
        [stored[row][1] for row in rates.argmax(axis=1)],
        translate(models[0], pairs, False),
        translate(models[1], pairs),
    ]
    print(f"{name}: band, strings, BLEU of the best match, without the memory, and with it")
    for low, high in BANDS:
        rows = [row for row, rate in enumerate(rates.max(axis=1)) if low <= rate < high]
        scores = [bleu([system[row] for row in rows], [pairs[row] for row in rows], language) for system in systems]
        print(f"  {low:.0%} to {high:.0%}", len(rows), *(f"{score:.1f}" for score in scores), sep="\t")


def glossary(model: Path, pairs: Pairs, language: str, work: Path) -> None:
    """The terms are the held-out project's own labels of a word or two, where its longer strings use them too."""
    labels = {
        source.lower(): (source, target) for source, target in pairs if re.fullmatch(r"[A-Za-z]{4,}( [a-z]+)?", source)
    }
    longer = [(source, target) for source, target in pairs if source.lower() not in labels]
    terms, places = {}, {}
    for source, (_, target) in labels.items():
        pattern = re.compile(rf"(?<![\w({{%/<=\"'.-]){source}(?![\w)}}'/=-])", re.IGNORECASE)
        rows = [row for row, pair in enumerate(longer) if pattern.search(pair[0])]
        agreeing = sum(target.lower() in longer[row][1].lower() for row in rows)
        if rows and agreeing >= 0.6 * len(rows) and target.lower() != source:
            terms[source], places[source] = target, rows
    path = work / "terms.tsv"
    path.write_text("".join("\t".join(labels[source]) + "\n" for source in terms))
    print(f"A glossary of {len(terms)} terms: BLEU, and occurrences with the term as given, in any form, and in all")
    for name, outputs in (("without", translate(model, longer)), ("with", translate(model, longer, glossary=path))):
        found = [
            (terms[source].lower(), outputs[row].lower(), longer[row][0])
            for source, rows in places.items()
            for row in rows
            if not any(
                row in places[other] and set(source.split()) & set(other.split())
                for other in terms
                if " " in other and other != source
            )
        ]
        lacking = [own for own in found if not all(word[: max(3, len(word) - 3)] in own[1] for word in own[0].split())]
        exact = sum(term in output for term, output, _ in found)
        print(
            f"  {name}",
            f"{bleu(outputs, longer, language):.1f}",
            exact,
            len(found) - len(lacking),
            len(found),
            sep="\t",
        )
    for example in lacking[:5]:
        print(" ", example)


def confidence(model: Path, pairs: Pairs) -> None:
    lines = "".join(f"{source}\n" for source, _ in pairs)
    command = [sys.executable, "-m", "moses_ext", "-q", "translate", str(model), "--json"]
    printed = subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout
    results = [json.loads(line) for line in printed.split("\n")[:-1]]
    rows = [
        (
            result["confidence"],
            CHRF().sentence_score(result["text"], [target]).score / 100,
            (result["memory"] or {}).get("used"),
        )
        for result, (_, target) in zip(results, pairs, strict=True)
    ]
    for name, chosen in (("all", rows), ("not stored", [row for row in rows if not row[2]])):
        estimates, scores, _ = zip(*chosen, strict=True)
        means = f"mean {sum(estimates) / len(chosen):.2f}, for a mean chrF of {sum(scores) / len(chosen):.2f}"
        print(f"Confidence, {name} ({len(chosen):,}): rank correlation {spearmanr(estimates, scores)[0]:.3f}, {means}")


def filled_catalogues(model: Path, folder: Path, language: str, work: Path) -> None:
    entries = refused = 0
    for path in catalogues_of(folder, language):
        catalogue = polib.pofile(str(path))
        for entry in catalogue:
            entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        catalogue.save(str(work / "empty.po"))
        entries += moses_ext.fill(model, work / "empty.po", work / "filled.po")
        command = ["msgfmt", "--check", "--use-fuzzy", "-o", str(work / "filled.mo"), str(work / "filled.po")]
        checked = subprocess.run(command, capture_output=True, text=True, check=False)
        if checked.returncode:
            refused += 1
            print(path, checked.stderr)
    print(f"Filled {entries:,} entries, and msgfmt refused {refused} catalogues.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--catalogues", type=Path, required=True)
    parser.add_argument("--held-out", type=Path, required=True)
    parser.add_argument("--language", required=True)
    parser.add_argument("--work", type=Path, required=True, help="A new folder.")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    language, work = arguments.language, arguments.work
    if not shutil.which("msgfmt"):
        parser.error("gettext's msgfmt is needed.")

    unseen = split_catalogues(arguments.catalogues, language, work / "catalogues", arguments.seed)
    settings = moses_ext.TrainingSettings(hold_out=DEV, seed=arguments.seed)
    trained = moses_ext.train(
        work / "model", corpus=work / "catalogues", src_lang="en", tgt_lang=language, settings=settings
    )
    model, plain = trained.folder, trained.copy_to(work / "plain").folder
    moses_ext.tune(model)
    moses_ext.tune(plain, options=moses_ext.DecoderOptions(memory=False))
    stored = [trained.pairs.written(row) or ("", "") for row in range(len(trained.pairs))]
    other_project = list(dict.fromkeys(zip(*read_corpus(arguments.held_out, "en", language), strict=True)))
    print(f"en-{language}: {len(stored):,} training pairs, and {len(other_project):,} of the held-out project")

    stored_strings(model, work / "catalogues")
    corrections(model, stored, other_project, work)
    fuzzy_bands("New strings of the same projects", (plain, model), stored, unseen, language)
    fuzzy_bands("The held-out project", (plain, model), stored, other_project, language)
    glossary(model, other_project, language, work)
    confidence(model, other_project)
    filled_catalogues(model, arguments.held_out, language, work)


if __name__ == "__main__":
    main()
