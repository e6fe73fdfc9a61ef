"""WMT26's three kinds of document."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from program import output

from moses_ext.errors import MosesExtError
from moses_ext.submission import write_submission
from moses_ext.text.wmt import html_documents
from moses_ext.text.wmt.documents import layout_of

PLAIN = "one\n  two\n\nthree"
HTML = '<p>one &amp; <a href="?a=1&amp;b">two</a><br>three &lt;p&gt;</p>\n<p></p>\n<p> <b>four</b> </p>'
JSON = '```json\n{\n  "key": "one \\"two\\"\\nthree",\n  "more": [1.50, null, "", {"deep": "<p>four</p>"}]\n}\n```'


def jsonl(*texts, key="src_text"):
    documents = [
        {"doc_id": f"WMT26_###_news_###_eng_Latn_###_hin_Deva_###_{number}", key: text}
        for number, text in enumerate(texts)
    ]
    return "".join(json.dumps(document) + "\n" for document in documents)


def hypotheses(path):
    return [json.loads(line)["hypothesis"] for line in path.read_text().splitlines()]


def unfenced(text):
    return json.loads(text.removeprefix("```json").removesuffix("```"))


def shout(line):
    return re.sub(r"\b(one|two|three|four)\b", lambda word: word[0].upper(), line)


def submitted(folder, translate, *texts):
    (folder / "set").write_text(jsonl(*texts))
    settings = {"team": "T", "src_lang": "en", "tgt_lang": "hi", "description": "A system."}
    write_submission(folder / "set", folder / "out", translate=translate, **settings)
    return hypotheses(folder / "out")


def test_only_text_is_translated_and_all_else_stays(tmp_path):
    seen = []

    def translate(lines):
        seen.extend(lines)
        return list(map(shout, lines))

    expected = [shout(PLAIN), shout(HTML), shout(JSON).replace("nthree", "nTHREE")]
    assert submitted(tmp_path, translate, PLAIN, HTML, JSON) == expected
    assert seen == [
        *["one", "two", "three"],
        *['one & <a href="?a=1&amp;b">two</a>', "three <p>", "<b>four</b>"],
        *['one "two"', "three", "four"],
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('["one", "two"\n]', '["ONE", "TWO"\n]'),
        ('```json\n{"one": "two, ]", "x": "\\ud800",}\n```', '```json\n{"one": "TWO, ]", "x": "\\ud800"}\n```'),
        ("[one] two", "[ONE] TWO"),
        ("<3 one &amp; two", "<3 ONE &amp; TWO"),
        ('<DIV title="one>two">one<BR/>R&D</DIV>', '<DIV title="one>two">ONE<BR/>R&amp;D</DIV>'),
        ("<p>one\ntwo<!-- one --><script>a<two</script></p>", "<p>ONE TWO<!-- one --><script>a<two</script></p>"),
    ],
)
def test_other_ways_to_write_a_document(tmp_path, source, expected):
    assert submitted(tmp_path, lambda lines: list(map(shout, lines)), source) == [expected]


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("<i>y</i> <b>x</b>", "<i>y</i> <b>x</b>"),
        ("<b>x</b></p><i>y</i><br>", "<b>x</b>&lt;/p&gt;<i>y</i>&lt;br&gt;"),
        ("x <i>y</i>", "<b>x y</b><i></i>"),
        ("<b>x <i></b>y</i>", "<b>x y</b><i></i>"),
        ("", "<b>a</b> <i>b</i>"),
    ],
)
def test_a_translation_cannot_break_the_html(tmp_path, translation, expected):
    assert submitted(tmp_path, lambda lines: [translation], "<p><b>a</b> <i>b</i></p>") == [f"<p>{expected}</p>"]


PIECES = ["<p>", "</p>", "<b>", "</b>", "</a>", "<br>", "<!--", "&", "&lt;", '"', "\\", ",]", ":", "```", "x", " "]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).map(str.strip).filter(bool))
def test_any_translation_gives_valid_documents_of_the_same_shape(translation):
    page, data = (layout_of(text).rewrite(text, lambda line: translation) for text in (HTML, JSON))
    root = etree.fromstring(f"<root>{page.replace('<br>', '<br/>')}</root>")
    assert [element.tag for element in root.iter()] == ["root", "p", "a", "br", "p", "p", "b"]
    assert not "".join(root.xpath("text()")).strip()
    assert unfenced(data)["key"] == f"{translation}\n{translation}"
    assert unfenced(data)["more"][:3] == [1.5, None, ""]


def test_a_document_that_lost_its_shape_is_not_handed_in(tmp_path, monkeypatch):
    rewrite = html_documents.rewrite
    monkeypatch.setattr(html_documents, "rewrite", lambda *arguments: rewrite(*arguments).replace("<p></p>", ""))
    with pytest.raises(MosesExtError, match="did not read back"):
        submitted(tmp_path, list, HTML)
    assert not (tmp_path / "out").exists()


def test_the_segments_of_each_kind_are_bare_text():
    segments = [layout_of(text).segments(text) for text in (PLAIN, HTML, JSON)]
    assert segments[:2] == [["one two", "three"], ["one & two three <p>", "four"]]
    assert segments[2][0] == 'one "two" three'


def test_a_model_s_submission_passes_the_organisers_rules(save, model, texts, tmp_path):
    line = texts["en"].splitlines()[0]
    translation = output("translate", model, stdin=line).strip()
    sources = [line, f"<p>{line}<br>{line}</p>\n<p><b>{line}</b></p>", f"```json\n{json.dumps({line: line})}\n```"]
    save("set.jsonl", jsonl(*sources, key="source_doc"))
    output("submit", model, "--testset", "set.jsonl", "--team", "T", "--out", "out.jsonl")
    plain, page, data = hypotheses(tmp_path / "out.jsonl")
    assert plain == translation != line
    assert page.startswith(f"<p>{translation}<br>{translation}</p>\n<p>")
    assert (page.count("<p>"), page.count("<b>"), page[-4:]) == (2, 1, "</p>")
    assert unfenced(data) == {line: translation}
