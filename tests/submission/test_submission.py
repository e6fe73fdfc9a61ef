import gzip
import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from moses_ext.errors import InputError, MosesExtError
from moses_ext.submission.writing import write_submission
from moses_ext.text.testsets import read_hypotheses, read_references, read_sources
from moses_ext.text.wmt.sgml import SgmlSet

SGML = """<srcset setid="t" srclang="any">
<DOC docid=d1 genre='news'>
<p>
<seg id="1">R&D &amp;lt; a < b</seg>
<seg id="2"> two
 lines </seg>
</p>
</DOC>
</srcset>
"""
XML = """<?xml version='1.0' encoding='utf-8'?>
<dataset id="t"><collection id="c">
<doc id="d1" origlang="en">
<src lang="en"><p><seg id="1">one</seg></p><p><seg id="2">two</seg></p></src>
<ref lang="de" translator="A"><p><seg id="2">zwei</seg><seg id="1">eins</seg></p></ref>
<ref lang="de" translator="B"><p><seg id="1">ein</seg><seg id="2">zwo</seg></p></ref>
<ref lang="de" translator="C"><p><seg id="1">1</seg></p></ref>
<supplemental type="note"><p><seg id="1">note</seg></p></supplemental>
</doc>
<doc id="d2" origlang="en" testsuite="s"><src lang="en"><p><seg id="1">three</seg></p></src></doc>
</collection></dataset>
"""
DOCUMENTS = [
    {"doc_id": "en-cs_CZ_#_news_#_1", "tgt_lang": "cs_CZ", "src_text": "other"},
    {
        "doc_id": "en-de_DE_#_news_#_1",
        "dataset_id": "wmttest2025",
        "tgt_lang": "de_DE",
        "src_text": "one\ntwo\n\nthree",
        "refs": {"refA": {"ref": "eins\nzwei\n\ndrei"}},
    },
]
JSONL = "".join(json.dumps(document) + "\n" for document in DOCUMENTS)


def saved(folder, content, name="testset"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def submit(testset, out, translate, **changes):
    settings = {"team": "A&B", "src_lang": "en", "tgt_lang": "de", "description": "A system."} | changes
    return write_submission(testset, out, translate=translate, **settings)


def shouted(lines):
    return [line.upper() for line in lines]


def never(lines):
    pytest.fail("translated before the checks")


def test_sgml_keeps_its_structure_and_is_escaped_once(tmp_path):
    description = submit(saved(tmp_path, SGML), tmp_path / "out.sgm", list)
    assert (tmp_path / "out.sgm").read_text() == (
        '<tstset trglang="de" setid="t" srclang="any">\n<doc sysid="A&amp;B" docid="d1" genre="news">\n<p>\n'
        '<seg id="1">R&amp;D &amp;lt; a &lt; b</seg>\n<seg id="2">two lines</seg>\n</p>\n</DOC>\n</tstset>\n'
    )
    assert read_hypotheses(tmp_path / "out.sgm") == ["R&D &lt; a < b", "two lines"]
    assert description.read_text() == "A system.\n"


def test_xml_gets_a_hypothesis_in_schema_order_for_every_document(tmp_path):
    submit(saved(tmp_path, XML), tmp_path / "out.xml", lambda lines: ["R&D <b>\x01", *shouted(lines[1:])])
    first, second = etree.parse(tmp_path / "out.xml").iterfind("collection/doc")
    assert [child.tag for child in first] == ["src", "hyp", "supplemental"]
    assert dict(first[1].attrib) == {"system": "A&B", "lang": "de"}
    assert [[(seg.get("id"), seg.text) for seg in p] for p in first[1]] == [
        [("1", "R&D <b>")],
        [("2", "TWO")],
    ]
    assert second.findtext("hyp/p/seg") == "THREE"
    assert read_hypotheses(tmp_path / "out.xml") == ["R&D <b>", "TWO"]


def test_jsonl_keeps_paragraphs_and_takes_only_its_language_pair(tmp_path):
    submit(saved(tmp_path, JSONL), tmp_path / "out.jsonl", lambda lines: ["EINS", "", "DREI\n\n!"])
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {
        "doc_id": "en-de_DE_#_news_#_1",
        "dataset_id": "wmttest2025",
        "tgt_lang": "de_DE",
        "hypothesis": "EINS\ntwo\n\nDREI !",
    }


def test_no_document_is_lost_to_the_spelling_of_its_language(tmp_path):
    def testset(*codes):
        documents = [{"doc_id": n, "src_lang": code, "src_text": str(n)} for n, code in enumerate(codes)]
        return saved(tmp_path, "".join(json.dumps(document) + "\n" for document in documents))

    assert read_sources(testset("en", " EN ", "eng", "cs"), "en", "de") == ["0", "1", "2"]
    with pytest.raises(InputError, match=r"line 2: 'en\.' is not a language code"):
        read_sources(testset("en", "en."), "en", "de")
    xml = saved(tmp_path, XML.replace('"de" translator="B"', '"DE" translator="B"'))
    assert read_references([xml]) == [["eins", "zwei"], ["ein", "zwo"]]


@pytest.mark.parametrize(
    "resave",
    [str.encode, lambda text: gzip.compress(("\ufeff\n" + text).replace("\n", "\r\n").encode())],
    ids=["clean", "bom, blank line, crlf and gzip"],
)
def test_sources_and_references(tmp_path, resave):
    assert read_sources(saved(tmp_path, resave(SGML))) == ["R&D &lt; a < b", "two lines"]
    xml = saved(tmp_path, resave(XML))
    assert read_sources(xml, "EN") == ["one", "two"]
    assert read_references([xml], "de") == [["eins", "zwei"], ["ein", "zwo"]]
    jsonl = saved(tmp_path, resave(JSONL))
    assert read_sources(jsonl, "en", "de") == ["one two", "three"]
    assert read_references([jsonl], "de") == [["eins zwei", "drei"]]


def test_several_references_in_sgml_are_matched_by_document(tmp_path):
    documents = [("A", "1"), ("A", "2"), ("B", "2"), ("B", "1")]
    body = "".join(f'<doc sysid="{who}" docid="{n}"><seg id="1">{who}{n}</seg></doc>' for who, n in documents)
    path = saved(tmp_path, f'<refset trglang="de">{body}</refset>')
    assert read_references([path]) == [["A1", "A2"], ["B1", "B2"]]


def test_plain_text_stays_plain(tmp_path):
    plain = saved(tmp_path, "<seg> a\rb\n{name}\n", "plain")
    assert read_references([plain]) == [["<seg> a\rb", "{name}"]]
    with pytest.raises(InputError, match=r"plain has 2, .*short has 1"):
        read_references([plain, saved(tmp_path, "a\n", "short")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("plain text\n", "not a WMT test set"),
        (SGML.replace("b</seg>", "b"), "line 4: this <seg> is never closed"),
        (SGML.replace("</srcset>", ""), "line 1: .*cut short"),
        (SGML.replace('id="2"', 'id="1"'), "line 5: .*twice"),
        (SGML.replace("docid", "name"), "line 2: .*no docid"),
        (SGML.replace("any", "fr"), "srclang is fr, not en"),
        (SGML.replace("srcset", "refset"), "no <srcset>"),
        (XML.replace('src lang="en"', 'src lang="fr"'), "line 4: the source is in fr"),
        (XML.replace("one", "R&D"), "line 4: not well-formed"),
        (XML.replace('id="2">two', 'id="b">two'), "line 4: .*positive whole number"),
        (JSONL + "{broken\n", "line 3: not valid JSON"),
        (JSONL + JSONL, "line 4: .*twice"),
        (JSONL.replace("de_DE", "fr_FR"), "cs_CZ, fr_FR, not in de"),
        (JSONL.replace("src_text", "text"), "line 2: src_text is missing"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_test_set_is_refused_before_translating(tmp_path, content, message):
    with pytest.raises(InputError, match=f"testset.*{message}"):
        submit(saved(tmp_path, content), tmp_path / "out", never)


def test_a_bad_destination_or_team_is_refused_before_translating(tmp_path):
    testset = saved(tmp_path, SGML)
    for out, message in [(testset, "one of the inputs"), (tmp_path, "folder"), (tmp_path / "out.xml", "SGML")]:
        with pytest.raises(InputError, match=message):
            submit(testset, out, never)
    with pytest.raises(InputError, match="team name"):
        submit(testset, tmp_path / "out", never, team=" ")


def test_a_failed_check_leaves_the_last_submission(tmp_path, monkeypatch):
    testset, out = saved(tmp_path, SGML), saved(tmp_path, "earlier", "out")
    with pytest.raises(MosesExtError, match="1 translations for the 2 segments"):
        submit(testset, out, lambda lines: lines[:1])
    wrap = SgmlSet.wrap
    monkeypatch.setattr(SgmlSet, "wrap", lambda *arguments: wrap(*arguments).replace(b"&", b"&amp;"))
    with pytest.raises(MosesExtError, match="did not read back"):
        submit(testset, out, list)
    assert out.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "testset"]


MARKUP = ["&", "<", ">", '"', "&amp;", "&lt;", "&#60;", "</seg>", '<seg id="3">', "</doc>", "a b", "नम"]


@given(st.lists(st.lists(st.sampled_from(MARKUP)).map("".join), min_size=2, max_size=2))
def test_any_text_survives_sgml(translations):
    written = SgmlSet(SGML, "in").wrap(translations, "team", "en", "de")
    assert SgmlSet(written.decode(), "out").hypotheses("de") == translations


@given(st.integers(0, len(SGML)), st.integers(0, 40), st.sampled_from(["", *MARKUP]))
def test_damaged_sgml_is_refused_by_name_or_gives_a_readable_submission(start, length, inserted):
    try:
        testset = SgmlSet(SGML[:start] + inserted + SGML[start + length :], "damaged")
        lines = testset.to_translate("en", "de")
    except InputError as error:
        assert str(error).startswith("damaged")
    else:
        assert SgmlSet(testset.wrap(lines, "team", "en", "de").decode(), "out").hypotheses("de") == lines


def test_mteval_gives_the_reference_a_full_score(shared, moses_bin, tmp_path):
    if not shutil.which("perl") or subprocess.run(["perl", "-MXML::Twig", "-e", "1"], capture_output=True).returncode:
        pytest.skip("mteval needs a Perl with XML::Twig")
    source, reference = (shared / f"formats/newstest2014-hien-{name}.sgm" for name in ["src.en", "ref.hi"])
    out = tmp_path / "out.sgm"
    submit(source, out, lambda lines: read_references([reference], "hi")[0], tgt_lang="hi")
    script = moses_bin.parent / "scripts/generic/mteval-v13a.pl"
    command = ["perl", script, "-b", "-c", "-s", source, "-r", reference, "-t", out]
    assert "BLEU score = 1.0000" in subprocess.run(command, capture_output=True, text=True).stdout
