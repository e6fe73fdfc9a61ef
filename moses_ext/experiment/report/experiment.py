"""An experiment's results as a report, in four formats."""

import json
from collections.abc import Iterator
from dataclasses import replace

from moses_ext.experiment.report.document import Block, Cell, Document, Listing, Section, Table
from moses_ext.experiment.report.latex import to_latex
from moses_ext.experiment.report.markdown import to_markdown
from moses_ext.experiment.report.page import to_html
from moses_ext.experiment.report.scores import Data, comparison_blocks, counted

FORMAT_VERSION = 1


def report_files(results: Data) -> dict[str, str]:
    """Each file's content by its name. The same results give the same bytes."""
    document = _document(results)
    tables = [
        {
            "section": section.title,
            "title": table.title,
            "caption": table.caption,
            "columns": table.columns,
            "rows": [[_plain(cell) for cell in row] for row in table.rows],
        }
        for section in document.sections
        for table in section.blocks
        if isinstance(table, Table)
    ]
    data = {"format": "moses-ext report", "format_version": FORMAT_VERSION, **results, "tables": tables}
    return {
        "report.json": json.dumps(data, indent=1, ensure_ascii=False) + "\n",
        "report.md": to_markdown(document),
        "report.tex": to_latex(document),
        "report.html": to_html(document),
    }


def _plain(cell: Cell) -> Data:
    fields = {"text": cell.text}
    if cell.mark:
        fields["mark"] = cell.mark
    if cell.note:
        fields["note"] = cell.note
    return fields


def _document(results: Data) -> Document:
    corpora = results["corpora"]
    sections, summaries, recipes = [], [], []
    for corpus in corpora:
        prefix = f"{corpus['name']}: " if len(corpora) > 1 else ""
        summaries.append(prefix + _summary(corpus))
        for comparison in corpus["comparisons"]:
            blocks = comparison_blocks(corpus, comparison, results["samples"])
            sections.append(Section(prefix + comparison["title"], list(blocks)))
        tables = _data(corpus), *_settings(corpus), _folders(corpus)
        recipes += [replace(table, title=prefix + table.title) for table in tables]
    sections.append(Section("Times", list(_times(results["steps"]))))
    versions = [[Cell(name), Cell(", ".join(used))] for name, used in results["versions"].items()]
    repeating: list[Block] = [
        Listing("Command", results["command"]),
        *recipes,
        Table("Versions", "Those that the steps ran with.", ["Software", "Version"], versions, 2),
        Listing("Experiment file", results["file"], folded=True),
    ]
    return Document(results["title"], " ".join(summaries), [*sections, Section("To repeat it", repeating)])


def _summary(corpus: Data) -> str:
    pairs = corpus["training_pairs"]
    trained = f", trained on {counted(pairs, 'sentence pair')}" if pairs else ""
    source, target = corpus["languages"]
    return f"{counted(len(corpus['systems']), 'system')} from {source} to {target}{trained}."


def _times(steps: list[Data]) -> Iterator[Table]:
    kinds: dict[str, list[float]] = {}
    for step in steps:
        kinds.setdefault(step["kind"], []).append(step["seconds"])
    kinds["all"] = [step["seconds"] for step in steps]
    yield Table(
        "By kind of step",
        "Wall time. A step that several systems share counts once, also if an earlier command ran it.",
        ["Kind", "Steps", "Time (s)"],
        [[Cell(kind), Cell(str(len(times))), Cell(f"{sum(times):,.1f}")] for kind, times in kinds.items()],
    )
    yield Table(
        "By step",
        "Scoring is left out. The time of a step that was resumed is that of its last attempt.",
        ["Step", "Threads", "Time (s)"],
        [
            [
                Cell(step["label"]),
                Cell(str(step["threads"])),
                Cell(f"{step['seconds']:,.1f}", note="resumed" if step["resumed"] else ""),
            ]
            for step in steps
            if step["kind"] not in ("score", "compare")
        ],
        folded=True,
    )


def _data(corpus: Data) -> Table:
    rows = []
    for file in corpus["files"]:
        part = file["role"] if file["role"] in ("mono", "lm") else f"train {file['role']}"
        rows.append([part, file["path"], f"SHA-256 {file['sha256'][:16]}…"])
    for name, facts in corpus["sets"].items():
        size = counted(facts["of"], "sentence")
        if facts["sentences"] < facts["of"]:
            size = f"{facts['sentences']:,} of {size}"
        files = ", ".join(facts["files"]) or "taken out of the training text"
        rows.append([name, files, f"{size}, {counted(facts['references'], 'reference')}"])
    caption = "The text was used as it is, already tokenised." if corpus["tokenized"] else "The text was raw."
    return Table("Data", caption, ["Part", "Files", "Content"], [list(map(Cell, row)) for row in rows], 3)


def _settings(corpus: Data) -> Iterator[Table]:
    settings = {name: _flat(system["settings"]) for name, system in corpus["systems"].items() if system["settings"]}
    keys = list({key: None for values in settings.values() for key in values})
    common = [key for key in keys if len({values.get(key) for values in settings.values()}) == 1]
    rows = []
    for name in corpus["systems"]:
        if name in settings:
            text = "; ".join(f"{key} = {value}" for key, value in settings[name].items() if key not in common)
        else:
            text = "ready-made outputs"
        rows.append([Cell(name), Cell(text)])
    if any(row[1].text for row in rows):
        yield Table("Systems", "The settings that differ.", ["System", "Settings"], rows, 2)
    if common:
        first = next(iter(settings.values()))
        rows = [[Cell(key), Cell(first[key])] for key in common]
        caption = "Presets and defaults are filled in."
        yield Table("Common settings", caption, ["Setting", "Value"], rows, 2, folded=True)


def _flat(settings: Data, prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[f"{prefix}{key}"] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return flat


def _folders(corpus: Data) -> Table:
    rows = []
    for name, system in corpus["systems"].items():
        for part, paths in {"model": system["models"], **system["outputs"]}.items():
            if paths:
                rows.append([Cell(name), Cell(part), Cell(", ".join(paths))])
    caption = "Inside the experiment's folder, one for each run."
    return Table("Models and translations", caption, ["System", "Model or set", "Paths"], rows, 3, folded=True)
