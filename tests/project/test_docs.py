"""The pages name only files, headings, options and Python names that exist."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

import moses_ext
import sentctx
import tuning
from moses_ext.cli import app

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
# Options of the other programs that the pages speak of.
FOREIGN = {"--return-best-dev"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def options_of(command):
    return {"--help", *(name for option in command.params for name in (*option.opts, *option.secondary_opts))}


@pytest.fixture(scope="module")
def options():
    program = get_command(app)
    return {name: options_of(program) | options_of(command) for name, command in program.commands.items()}


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}


@each_page
def test_example_commands_have_the_options_that_they_are_given(page, options):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    examples = re.findall(r"(?:^ *|\| |`)moses-ext (?:--quiet )?([a-z][a-z-]*) ((?:--|\S+ +--)[^`|#\n]*)", text, re.M)
    for command, rest in examples:
        assert set(OPTION.findall(rest)) <= options[command], f"{command} {rest}"


@each_page
def test_options_in_the_text_exist(page, options):
    scripts = [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("examples/*.py")]
    of_scripts = {name for script in scripts for name in OPTION.findall(script.read_text(encoding="utf-8"))}
    named = {name for code in re.findall(r"`([^`]+)`", prose(page)) for name in OPTION.findall(code)}
    assert not named.difference(*options.values(), of_scripts, FOREIGN), "add another program's option to FOREIGN"


def test_every_command_is_documented(options):
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [name for name in options if not re.search(rf"(`|moses-ext ){name}\b", text)] == []


@pytest.mark.parametrize("package", [moses_ext, sentctx, tuning], ids=lambda package: package.__name__)
def test_the_api_page_lists_the_public_names(package):
    section = prose(ROOT / "docs/python.md").split(f"\n## {package.__name__}\n")[1].split("\n## ")[0]
    listed = {name for cell in re.findall(r"^\| ([^|]*)", section, re.M) for name in re.findall(r"`(\w+)`", cell)}
    assert listed <= set(package.__all__) <= set(re.findall(r"`(\w+)`", section))
