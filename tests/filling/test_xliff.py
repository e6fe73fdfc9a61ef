"""`fill` on XLIFF files."""

import os
from pathlib import Path

import pytest
from lxml import etree
from program import output, refusal

from moses_ext.text.corpus import read_corpus

VERSION_1 = """<?xml version="1.0" encoding="UTF-8"?>
<!-- kept -->
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
  <file original="app" source-language="en-US" datatype="plaintext">
    <body>
      <trans-unit id="done"><source>Open file</source><target><![CDATA[Auf & zu]]></target></trans-unit>
      <trans-unit id="locked" translate="no"><source>Open page</source></trans-unit>
      <trans-unit id="plain">
        <source>Please copy the note.</source>
        <note>A remark</note>
      </trans-unit>
      <trans-unit id="copied"><source>Save row</source><target state="new">Save row</target></trans-unit>
      <trans-unit id="codes"><source>Print the <g id="1">table</g> <x id="2"/></source><target/></trans-unit>
      <trans-unit id="stored"><source><ph id="1">%s</ph> of <ph id="2">%d</ph></source></trans-unit>
      <trans-unit id="halves">
        <source>Open <bpt id="1">&lt;b&gt;</bpt>list<ept id="1">&lt;/b&gt;</ept> &lt;g1&gt; &amp;</source>
      </trans-unit>
      <trans-unit id="segmented">
        <source>Open row. Copy task.</source>
        <seg-source><mrk mtype="seg" mid="1">Open row</mrk> <mrk mtype="seg" mid="2">Copy task</mrk></seg-source>
      </trans-unit>
    </body>
  </file>
</xliff>
"""
VERSION_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">
  <file id="app">
    <unit id="done"><segment state="final"><source>Open file</source><target>Auf</target></segment></unit>
    <unit id="two">
      <originalData><data id="d">%s</data></originalData>
      <segment id="plain"><source>Please copy the note.</source></segment>
      <ignorable><source> </source></ignorable>
      <segment id="codes"><source>Print the <pc id="1">table</pc> <ph id="2" dataRef="d"/></source></segment>
      <segment id="locked"><source>Open <mrk id="3" translate="no">page</mrk></source></segment>
    </unit>
  </file>
</xliff>
"""


@pytest.fixture
def fill(software, tmp_path):
    def fill(text, encoding="utf-8"):
        (tmp_path / "in.xlf").write_bytes(text.encode(encoding))
        output("fill", software.folder, tmp_path / "in.xlf", "--out", tmp_path / "out.xlf")
        return tmp_path / "out.xlf"

    return fill


def target_of(path, id):
    """Its content as XML, without the namespace."""
    target = etree.parse(path).find(f".//*[@id='{id}']/{{*}}target")
    return (
        None if target is None else etree.tostring(target, encoding="unicode", with_tail=False).partition(">")[2][:-9]
    )


def test_version_1_gets_targets_with_their_codes(fill):
    filled = fill(VERSION_1)
    assert [target_of(filled, id) for id in ("locked", "plain", "copied")] == [
        None,
        "Bitte die Notiz kopieren.",
        "Zeile speichern",
    ]
    assert target_of(filled, "codes") == 'Die <g id="1">Tabelle</g> <x id="2"/> drucken'
    assert all(part in target_of(filled, "stored") for part in ('<ph id="1">%s</ph>', '<ph id="2">%d</ph>'))
    halves = target_of(filled, "halves")
    assert halves.index("<bpt") < halves.index("<ept") and "&lt;g1&gt;" in halves and "&amp;" in halves
    assert (
        target_of(filled, "segmented")
        == '<mrk mtype="seg" mid="1">Zeile öffnen</mrk> <mrk mtype="seg" mid="2">Aufgabe kopieren</mrk>'
    )
    text = filled.read_text()
    assert (
        "<!-- kept -->" in text and "<target><![CDATA[Auf & zu]]></target>" in text and 'target-language="de"' in text
    )
    assert text.count('state="needs-review-translation"') == 6
    assert "kopieren.</target>\n        <note>" in text


def test_version_2_gets_targets_with_their_codes(fill):
    filled = fill(VERSION_2)
    assert target_of(filled, "plain") == "Bitte die Notiz kopieren."
    assert target_of(filled, "codes") == 'Die <pc id="1">Tabelle</pc> <ph id="2" dataRef="d"/> drucken'
    assert '<mrk id="3" translate="no">page</mrk>' in target_of(filled, "locked")
    assert 'trgLang="de"' in filled.read_text() and filled.read_text().count(":needs-review") == 3


@pytest.mark.parametrize("text", [VERSION_1, VERSION_2], ids=["1.2", "2.0"])
def test_what_was_filled_is_not_filled_again_nor_learned(fill, text):
    filled = fill(text)
    assert read_corpus(filled, "en", "de")[0] == ["Open file"]
    once = filled.read_text()
    assert fill(once).read_text() == fill(text.replace("UTF-8", "UTF-16"), "utf-16").read_text() == once


@pytest.mark.skipif(
    not os.environ.get("XLIFF_SCHEMAS"), reason="XLIFF_SCHEMAS does not name a folder with OASIS's schemas"
)
@pytest.mark.parametrize(("text", "schema"), [(VERSION_1, "1.2-*"), (VERSION_2, "2.0")], ids=["1.2", "2.0"])
def test_the_schema_accepts_the_result(fill, text, schema):
    path = next(Path(os.environ["XLIFF_SCHEMAS"]).glob(f"xliff?core?{schema}.xsd"))
    etree.XMLSchema(file=str(path)).assertValid(etree.parse(fill(text)))


def test_another_language_pair_is_refused(software, tmp_path):
    (tmp_path / "in.xlf").write_text(VERSION_2.replace('srcLang="en"', 'srcLang="en" trgLang="fr"'))
    assert "from en to fr" in refusal("fill", software.folder, tmp_path / "in.xlf", "--out", tmp_path / "out.xlf")
