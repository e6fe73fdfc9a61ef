"""Moses's flags have Moses's effect, or are refused."""

import re
import subprocess

import pytest

import moses_ext
from moses_ext import DecoderOptions, InputError
from moses_ext.ini.flags import ABBREVIATIONS
from moses_ext.ini.parsing import MosesIni

# Every abbreviation of Moses 3445289. Those that pass have a value that Moses takes.
PASSING = "-b 0.1 -cbd 1 -cbds -cbls -cbp 9 -da -dd -dl 2 -dpb 0 -du -edc -edt 0.1 -fd / -mbr -mp -mu -s 7 -sd 1 -th 1"
PASSING += " -tot 0.1 -v 1 -xi exclusive"
PASSING = [*PASSING.split(), "-xb", "{{ }}"]
REFUSED = "aws con f i lhssg lmbr osg osgx owg r slf t T Tall tt Ttree usg wf"
REFUSED += " bl d dlm e g gl glm I lex lm lr pb pp slm tm u w wt"


def settings_logged(moses, ini, *flags):
    command = [moses.absolute() / "moses", "-f", ini.name, "-show-weights", *flags]
    log = subprocess.run(command, cwd=ini.parent, capture_output=True, text=True, check=True).stderr
    return {name: values.strip() or "1" for name, values in re.findall(r"(?m)^\t([\w-]+): (.*)", log)}


@pytest.fixture
def write(models, save):
    def write(folder, flags):
        return moses_ext.write_tables(
            models["hierarchical"], save("input.en", "the boat\n"), folder, flags=flags, threads=1
        )

    return write


def test_short_flags_reach_moses_under_their_long_names(write):
    DecoderOptions(flags=tuple(PASSING))
    sections = MosesIni.read(write("out", [*PASSING, "-max-chart-span", "10"])).sections
    assert {ABBREVIATIONS[word[1:]] for word in PASSING if word[0] == "-"} <= sections.keys()
    assert sections["mark-unknown"] == ["1"]
    assert sections["max-chart-span"] == ["10", "1000"]


def test_a_real_moses_is_set_up_as_by_the_flags_themselves(write, moses_bin):
    flags = [*PASSING, "-max-chart-span", "10"]
    direct = settings_logged(moses_bin, write("out", []), *flags)
    # Moses's reader of trees crashes on XML input, so that alone is changed.
    assert settings_logged(moses_bin, write("out", flags)) == {**direct, "inputtype": "0"}
    assert direct["cube-pruning-lazy-scoring"] == "1"


@pytest.mark.parametrize("name", REFUSED.split())
def test_the_other_short_flags_are_refused(name):
    with pytest.raises(InputError, match=f"-{ABBREVIATIONS.get(name, name)} "):
        DecoderOptions("moses", (f"-{name}", "1"))


@pytest.mark.parametrize(
    ("flags", "way_out"),
    [
        ("-n-best-list out 10", "--nbest-out"),
        ("-alignment-output-file links", "--json"),
        ("-report-segmentation", "explain"),
        ("-lmbr", "--mbr"),
        ("-i text", "--input"),
        ("-stack", "needs a value"),
    ],
)
def test_a_refusal_names_the_way_out(flags, way_out):
    with pytest.raises(InputError, match=way_out):
        DecoderOptions(flags=tuple(flags.split()))


def test_a_value_that_moses_would_read_as_a_comment_is_refused(write):
    with pytest.raises(InputError, match="cannot hold"):
        write("out", ["-mu", "-unknown-word-prefix", "#"])


def test_the_threads_flag_counts_unless_the_option_is_given():
    assert DecoderOptions(flags=("-th", "3")).threads == 3
    assert DecoderOptions(flags=("-th", "3"), threads=2).threads == 2
    assert DecoderOptions(flags=("-threads", "all")).threads is None


def test_a_section_with_a_short_name_is_ignored():
    ini = MosesIni.parse(["[dl]", "0", "[stack]", "5", "[feature]", "Distortion"])
    assert ini.sections == {"stack": ["5"]}
