from xml.sax.saxutils import escape

import pytest

from moses_ext.errors import InputError
from moses_ext.text.corpus import read_corpus
from moses_ext.text.limits import MAX_LINE_BYTES

TMX = """<?xml version="1.0" encoding="{encoding}"?>{doctype}
<tmx version="1.4"><header srclang="en"/><body>
<tu><tuv xml:lang="zh-TW"><seg>書</seg></tuv><tuv xml:lang="zh-CN"><seg>书</seg></tuv>
<tuv xml:lang="EN-US"><seg>A <hi>good</hi>
  {book}</seg></tuv></tu>
<tu><tuv lang="en"><seg>Untranslated</seg></tuv></tu>
</body></tmx>"""


def unit(source, target, code="en"):
    return f'<tu><tuv xml:lang="{code}"><seg>{source}</seg></tuv><tuv xml:lang="de"><seg>{target}</seg></tuv></tu>'


def memory(*units):
    return f"<tmx><body>{''.join(units)}</body></tmx>"


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
def test_languages(read, encoding):
    content = TMX.format(encoding=encoding, doctype="", book="R&amp;D book").encode(encoding)
    assert read("c.tmx", content, "en", "zh_TW") == [("A good R&D book", "書")]
    with pytest.raises(InputError, match="line 3: this unit has zh-cn and zh-tw"):
        read("c.tmx", content, "en", "zh")
    with pytest.raises(InputError, match=r"no text in de\. Its languages are: en, en-us, zh-cn, zh-tw"):
        read("c.tmx", content)


def test_units_of_another_region_are_mentioned(read, caplog):
    content = memory(25 * unit("color", "Farbe", "en-US"), 75 * unit("colour", "Farbe", "EN-GB"))
    assert len(read("c.tmx", content)) == 100
    assert "left out" not in caplog.text
    assert read("c.tmx", content, "en-US") == 25 * [("color", "Farbe")]
    assert "left out 75 units in en-gb" in caplog.text
    assert len(read("c.tmx", content, "en-AU")) == 100
    assert "no text in en-AU, and is read in en-gb and en-us" in caplog.text


@pytest.mark.parametrize(
    "code", ["<br/>", '<img src="a.png">', "%s", "%1$d", "%(name)s", "%1", "%user%", "{0}", "{{ n }}", "${n}", "&nbsp;"]
)
def test_a_tag_or_placeholder_comes_into_the_text(read, code):
    ph = f"<ph>{escape(code)}</ph>"
    assert read("c.tmx", memory(unit(f"red{ph}house", f"{ph} Haus"))) == [(f"red{code}house", f"{code} Haus")]


@pytest.mark.parametrize(
    ("source", "target", "pair"),
    [
        ('<bpt i="1">&lt;b></bpt>a<ept i="1">&lt;/b></ept>', "b", ("<b>a</b>", "b")),
        ('<bpt i="1">{\\b </bpt>a<ept i="1">}</ept>', '<bpt i="7"/>b<ept i="7"/>', ("<g1>a</g1>", "<g1>b</g1>")),
        ('<ph x="4"/>a<ph x="9"/>', '<ph x="9"/>b<ph x="4"/>', ("<x1/>a<x2/>", "<x2/>b<x1/>")),
        ("<ph>\\tab</ph>a<ph>\\par</ph>", "<ph>\\par</ph>b<ph/>", ("<x1/>a<x2/>", "<x2/>b<x1/>")),
        ('a <ph x="1">%s</ph>', '<ph x="1"/> b <ph x="2"/>', ("a %s", "%s b <x1/>")),
        ('<it pos="begin">{\\i </it>a', 'b<ept i="1"/>', ("<x1/>a", "b<x1/>")),
        ("a<ph>\n</ph>b", "c\xa0!", ("a b", "c\xa0!")),
    ],
)
def test_other_codes_become_tags_that_both_sides_share(read, source, target, pair):
    assert read("c.tmx", memory(unit(source, target))) == [pair]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_characters_that_xml_forbids_go(read, encoding):
    content = memory(unit("one&#xB;two&#1;", "ei\x02ns\x0bzwei&#xFFFF; &amp;#xB; &#xE4;"))
    assert read("c.tmx", content.encode(encoding)) == [("one two", "eins zwei &#xB; ä")]


def test_such_a_character_goes_where_two_blocks_meet(read):
    content = memory(unit("a&#xB;b", "c"))
    padding = " " * (MAX_LINE_BYTES - content.index("&") - 1)
    assert read("c.tmx", content.replace("<body>", f"<body>{padding}")) == [("a b", "c")]


def test_entities_come_from_inside_the_file_only(read, tmp_path):
    def declaring(entity):
        return TMX.format(encoding="UTF-8", doctype=f"<!DOCTYPE tmx [<!ENTITY x {entity}>]>", book="&x;")

    (tmp_path / "outside.txt").write_text("outside")
    assert read("c.tmx", declaring('"inside"'), "en", "zh-CN") == [("A good inside", "书")]
    with pytest.raises(InputError, match="line 5: not well-formed"):
        read("c.tmx", declaring(f'SYSTEM "{(tmp_path / "outside.txt").as_uri()}"'), "en", "zh-CN")


def test_a_memory_under_another_name_is_told_by_its_content(read):
    assert read("export.xml", memory(unit("a", "b"))) == [("a", "b")]


@pytest.mark.parametrize(("content", "message"), [("<tmx>\n<body>", "line 2: not well-formed"), ("<html/>", "no TMX")])
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=f"c.tmx.*{message}"):
        read("c.tmx", content)


def test_a_published_memory(shared):
    assert len(read_corpus(shared / "formats/tico19.en-zh.tmx", "en", "zh")[1]) == 3071
