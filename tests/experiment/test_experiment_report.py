"""What the report says, and that users' text stays text in each format."""

import re
import shutil
import subprocess

import lxml.html
import pytest
from markdown_it import MarkdownIt
from program import output

from moses_ext.evaluation import compare_files

MARKUP = r"""<script>alert(1)</script> a|b *c* `d` [e](f) &amp; $x_1^2$ 5% #1 ~ \input{g} \end{longtable} -- www.h.o"""


def tables_of(html):
    page = lxml.html.fromstring(html)
    return [[[cell.text_content() for cell in row] for row in table.iter("tr")] for table in page.iter("table")]


def rendered_markdown(lab):
    return MarkdownIt("js-default", {"html": True}).render((lab.out / "report.md").read_text(encoding="utf-8"))


def test_scores_intervals_and_significance_are_those_of_evaluate(finished):
    finished.run(variables={"report.metrics": "bleu,chrf,ter"})
    corpus = finished.report()["corpora"][0]
    outputs = {
        name: [finished.out / path for path in own["outputs"]["test"]] for name, own in corpus["systems"].items()
    }
    expected = compare_files(outputs, [finished.folder / "test.es"], language="es", tokenize="none", samples=200)
    scores = corpus["comparisons"][0]["sets"]["test"]["scores"]
    assert list(scores) == ["bleu", "chrf", "ter"]
    for system in expected.systems:
        for metric, estimate in system.scores.items():
            assert scores[metric][system.name] == vars(estimate)


def test_every_format_has_the_same_tables(unbroken):
    tables = unbroken.report()["tables"]
    assert {"BLEU", "BLEU by domain on test", "BLEU by iteration", "By step", "Versions"} <= {
        t["title"] for t in tables
    }
    page, markdown = tables_of((unbroken.out / "report.html").read_bytes()), tables_of(rendered_markdown(unbroken))
    for table, *shown in zip(tables, page, markdown, strict=True):
        for head, *rows in shown:
            assert head == table["columns"]
            for row, cells in zip(rows, table["rows"], strict=True):
                for text, cell in zip(row, cells, strict=True):
                    assert text.startswith(cell["text"] + cell.get("mark", "")) and cell.get("note", "") in text
    latex = (unbroken.out / "report.tex").read_text(encoding="utf-8")
    assert latex.count(" \\\\\n") == sum(1 + len(table["rows"]) for table in tables)


def test_the_page_draws_its_curves_and_needs_no_other_file(unbroken):
    page = lxml.html.fromstring((unbroken.out / "report.html").read_bytes())
    assert page.xpath("//figure/svg//path")
    assert not page.xpath("//script | //link") and all(link.startswith("#") for _, _, link, _ in page.iterlinks())


@pytest.fixture
def given(lab):
    """Ready-made outputs: one that is the reference, one with its odd lines wrong, and a copy of that."""
    references = (lab.folder / "test.es").read_text(encoding="utf-8").splitlines()
    flawed = [MARKUP if number % 2 else line for number, line in enumerate(references, 1)]
    (lab.folder / "flawed.es").write_text("\n".join(flawed), encoding="utf-8")
    (lab.folder / "test.domain").write_text(f"{MARKUP}\neven\n" * 20)
    lab.file.write_text(f"""
        title = '{MARKUP}'
        [corpora.toy]
        src_lang = "en"
        tgt_lang = "es"
        tests.'{MARKUP}' = {{ src = "test.en", ref = "test.es", domains = "test.domain" }}
        [systems]
        flawed.outputs.'{MARKUP}' = "flawed.es"
        copy.outputs.'{MARKUP}' = "flawed.es"
        '{MARKUP}'.outputs.'{MARKUP}' = "test.es"
        [report]
        metrics = "bleu"
        samples = 500
        # ``` </pre> \\end{{document}}
    """)
    lab.run()
    return lab


def test_only_real_differences_are_marked_and_shown(given):
    bleu, _, domains, unchanged, changes, *_ = given.report()["tables"]
    assert [row[2].get("mark") for row in bleu["rows"]] == [None, None, "‡"]
    assert bleu["rows"][2][2]["text"] == "100.00"
    by_domain = {row[0]["text"]: [(cell["text"], cell.get("mark")) for cell in row[2:]] for row in domains["rows"]}
    assert by_domain["even"] == [("100.00", None)] * 3
    assert by_domain[MARKUP] == [("0.00", None), ("0.00", None), ("100.00", "‡")]
    assert not unchanged["rows"]
    sources = (given.folder / "test.en").read_text().splitlines()
    assert len(changes["rows"]) == 5 * 4
    for line, effect, _, source in changes["rows"][::4]:
        assert int(line["text"]) % 2 and float(effect["text"]) > 0 and source["text"] == sources[int(line["text"]) - 1]


def test_users_text_stays_text_in_html_and_markdown(given):
    cells = sum(cell["text"] == MARKUP for table in given.report()["tables"] for row in table["rows"] for cell in row)
    for html in ((given.out / "report.html").read_text(encoding="utf-8"), rendered_markdown(given)):
        page = lxml.html.fromstring(html)
        assert page.xpath("//h1")[0].text_content() == MARKUP
        assert sum(cell.text_content() == MARKUP for cell in page.iter("td")) == cells > 10
        assert page.xpath("//pre")[-1].text_content().strip() == given.file.read_text().strip()
        assert not page.xpath("//script | //td//a | //td//em | //td//code")


def test_users_text_stays_text_in_latex(given):
    latex = (given.out / "report.tex").read_text(encoding="utf-8").partition(r"\begin{document}")[2]
    assert r"\input" not in latex and latex.count(r"\end{document}") == 1
    assert latex.count(r"\end{longtable}") == latex.count(r"\begin{longtable}")
    assert not re.search(r"(?<!\\)[$%#_^~]", latex)


@pytest.mark.skipif(not (shutil.which("lualatex") and shutil.which("pdftotext")), reason="needs lualatex and pdftotext")
def test_the_latex_compiles_and_prints_users_text(given):
    subprocess.run(["lualatex", "-interaction=nonstopmode", "-halt-on-error", "report.tex"], cwd=given.out, check=True)
    text = subprocess.run(["pdftotext", "report.pdf", "-"], cwd=given.out, check=True, capture_output=True).stdout
    assert "".join(text.decode().split()).startswith(MARKUP.replace(" ", ""))


def test_the_command_in_the_report_asks_for_the_same_experiment(finished):
    variables = {"title": 'It\'s "$HOME"', "seeds": [2], "systems.plain.training": {"context": "none"}}
    finished.run(variables=variables, systems=["context"])
    report = finished.report()
    echo = report["command"].replace("moses-ext", r"printf '%s\0'", 1)
    words = subprocess.run(["sh", "-c", echo], capture_output=True, check=True, text=True).stdout.split("\0")[:-1]
    (finished.out / "report.json").unlink()
    output(*words, "--out", finished.out)
    assert finished.report() == report
