import pytest

from moses_ext.errors import InputError

VERSION_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en-US" target-language="de-DE"><body>{}</body></file>
<file source-language="en-US" target-language="fr"><body>
<trans-unit id="1"><source>door</source><target>porte</target></trans-unit></body></file></xliff>"""
VERSION_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">
<file id="f">{}</file></xliff>"""


def test_version_1_gives_its_finished_translations(read):
    content = VERSION_1.format(
        """<group><trans-unit id="1"><source>door</source><target state="final">Tür</target><note>no</note>
        <alt-trans><source>doors</source><target>Türen</target></alt-trans></trans-unit></group>
        <trans-unit id="2"><source>none</source><alt-trans><target>Vorschlag</target></alt-trans></trans-unit>
        <trans-unit id="3"><source>copied</source><target state="needs-translation">copied</target></trans-unit>
        <trans-unit id="4"><source>empty</source><target/></trans-unit>
        <group translate="no"><trans-unit id="5"><source>ID_OK</source><target>ID_OK</target></trans-unit></group>
        <trans-unit id="6"><source>Go. Stop.</source>
        <seg-source><mrk mtype="seg" mid="1">Go.</mrk> <mrk mtype="seg" mid="2">Stop.</mrk></seg-source>
        <target><mrk mtype="seg" mid="2">Halt.</mrk> <mrk mtype="seg" mid="1">Los.</mrk></target></trans-unit>"""
    )
    assert read("c.xlf", content) == [("door", "Tür"), ("Go.", "Los."), ("Stop.", "Halt.")]
    assert read("c.sdlxliff", content, "fr", "en") == [("porte", "door")]
    with pytest.raises(InputError, match="from en-US into de-DE, from en-US into fr, not between de and fr"):
        read("c.xlf", content, "de", "fr")


def test_version_2_gives_its_finished_segments(read):
    content = VERSION_2.format(
        """<unit id="1"><segment><source>Go.</source><target>Los.</target></segment>
        <ignorable><source> </source></ignorable>
        <segment state="final"><source>Stop.</source><target>Halt.</target></segment>
        <segment state="initial"><source>Wait.</source><target>Wait.</target></segment></unit>
        <unit id="2" translate="no"><segment><source>ID</source><target>ID</target></segment></unit>
        <unit id="3"><segment><source>none</source></segment></unit>"""
    )
    assert read("c.xliff", content) == [("Go.", "Los."), ("Stop.", "Halt.")]


@pytest.mark.parametrize(
    ("source", "target", "pair"),
    [
        ('<g id="5">a</g> <x id="6"/>', '<x id="6"/> <g id="5">b</g>', ("<g1>a</g1> <x2/>", "<x2/> <g1>b</g1>")),
        ('a <x id="n" equiv-text="{{ n }}"/>', '<x id="n"/> b', ("a {{ n }}", "{{ n }} b")),
        ('<bpt id="1">&lt;b></bpt>a<ept id="1">&lt;/b></ept>', '<ph id="2">%s</ph>', ("<b>a</b>", "%s")),
        ('<bx id="1" rid="r"/>a<ex id="2" rid="r"/>', '<mrk mtype="term">b</mrk>', ("<g1>a</g1>", "b")),
    ],
)
def test_codes_of_version_1(read, source, target, pair):
    unit = f'<trans-unit id="1"><source>{source}</source><target>{target}</target></trans-unit>'
    assert read("c.xlf", VERSION_1.format(unit)) == [pair]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('<pc id="1" dataRefStart="open" dataRefEnd="close">a</pc>', "<b>a</b>"),
        ('<sc id="1" dataRef="open"/>a<ec startRef="1" dataRef="close"/>', "<b>a</b>"),
        ('<pc id="1">a</pc><ph id="2"/>', "<g1>a</g1><x2/>"),
        ('<ph id="0" equiv="INTERPOLATION" disp="{{ n }}"/> a', "{{ n }} a"),
        ('<mrk id="m">a</mrk><cp hex="000B"/>b<cp hex="0001"/><sm id="s"/>c<em startRef="s"/>', "a bc"),
    ],
)
def test_codes_of_version_2(read, content, text):
    data = '<originalData><data id="open">&lt;b></data><data id="close">&lt;/b></data></originalData>'
    unit = f'<unit id="1">{data}<segment><source>{content}</source><target>{content}</target></segment></unit>'
    assert read("c.xlf", VERSION_2.format(unit)) == [(text, text)]
