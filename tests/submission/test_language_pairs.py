"""JSONL files hold many language pairs, in any order."""

import json
from pathlib import Path

import pytest
from program import output, refusal

from moses_ext import Model
from moses_ext.errors import InputError
from moses_ext.ini.xml_input import XmlInput
from moses_ext.text.testsets import read_outputs_and_references, read_source_and_references, read_sources
from moses_ext.training.dev_sets import DevFiles


def write(path, documents):
    Path(path).write_text("".join(json.dumps(document) + "\n" for document in documents))
    return path


def with_reference(doc_id, source, reference):
    return {"doc_id": doc_id, "src_text": source, "refs": {"refA": {"ref": reference}} if reference else {}}


TESTSET = [
    with_reference("en-uk_UA_#_news_#_1", "one\n\ntwo", "a b c d\n\ne f g h"),
    with_reference("cs-uk_UA_#_news_#_1", "jedna", "i j k l"),
    with_reference("en-uk_UA_#_news_#_2", "unscored", None),
    with_reference("en-uk_UA_#_news_#_3", "three", "m n o p"),
]
PERFECT = [
    {"doc_id": document["doc_id"], "hypothesis": document["refs"].get("refA", {"ref": "x"})["ref"]}
    for document in reversed(TESTSET)
]
TARGETS = "de_DE deu_Latn sr_Cyrl_RS sr_Latn_RS zh_CN zho_Hans zho_Hant_TW ko_KR kor_Hang pt_BR pt_PT".split()


@pytest.fixture(autouse=True)
def files(save):
    write("set", TESTSET)
    write("system", PERFECT)


def scored(*arguments):
    report = json.loads(output("evaluate", "--ref", "set", "--metric", "bleu", "--samples", 1, "--json", *arguments))
    return report["sentences"], round(report["systems"][0]["scores"]["bleu"]["mean"])


def test_hypotheses_are_matched_by_doc_id_within_one_pair():
    assert scored("system", "--src-lang", "en") == (3, 100)
    assert scored("system", "--src-lang", "ces", "--tgt-lang", "uk") == (1, 100)
    assert "en, cs. Name one of these with --src-lang" in refusal("evaluate", "--ref", "set", "system")


def test_a_system_of_one_pair_needs_no_languages():
    assert scored(write("czech", PERFECT[2:3])) == (1, 100)
    assert "czech lacks 2 of the 2 documents" in refusal("evaluate", "--ref", "set", "czech", "--src-lang", "en")


def test_a_missing_or_repeated_document_is_named():
    with pytest.raises(InputError, match=r"short lacks 1 of the 2 .*'en-uk_UA_#_news_#_3' \(set, line 4\)"):
        read_outputs_and_references([write("short", PERFECT[1:])], ["set"], "en", None)
    with pytest.raises(InputError, match=r"double, line 8: .* twice"):
        read_outputs_and_references([write("double", PERFECT * 2)], ["set"], "en", None)


def test_a_document_with_other_paragraphs_shifts_no_later_one(save, caplog):
    joined = [{**document, "hypothesis": document["hypothesis"].replace("\n\n", " ")} for document in PERFECT]
    save("plain", "A\nB\nC\n")
    parallel = read_outputs_and_references([write("joined", joined), "plain"], ["set"], "en", "uk")
    assert parallel.texts == [["a b c d e f g h", "m n o p"], ["A B", "C"]]
    assert parallel.references == parallel.texts[:1]
    assert "In 1 of 2 documents (first: en-uk_UA_#_news_#_1)" in caplog.text


def test_a_broken_hypothesis_is_read_in_the_layout_of_its_reference():
    texts = {
        "html": ("<p>a</p>\n<p>b</p>", "A</p> <P>B"),
        "json": ('```json\n{"k": "c", "l": "d"}\n```', '"k": "C"\n"l": "D",'),
    }
    for name, side in [("reference", 0), ("broken", 1)]:
        write(name, [{"doc_id": key, "hypothesis": pair[side]} for key, pair in texts.items()])
    parallel = read_outputs_and_references(["broken"], ["reference"], None, None)
    assert (parallel.texts, parallel.references) == ([list("ABCD")], [list("abcd")])


def test_sources_are_matched_with_the_references_of_their_own_pair():
    blind = write("blind", [{"doc_id": doc["doc_id"], "source_doc": doc["src_text"]} for doc in reversed(TESTSET)])
    for source in ("set", blind):
        parallel = read_source_and_references(source, ["set"], "en", "uk")
        assert parallel.texts == [["one", "two", "three"]]
        assert parallel.references == [["a b c d", "e f g h", "m n o p"]]


@pytest.mark.parametrize(
    ("wanted", "taken"),
    [
        ("de", "de_DE deu_Latn"),
        ("deu_Latn", "deu_Latn"),
        ("ko", "ko_KR kor_Hang"),
        ("sr-latn", "sr_Latn_RS"),
        ("SR_CYRL_RS", "sr_Cyrl_RS"),
        ("zh-Hans", "zh_CN zho_Hans"),
        ("zh_TW", "zho_Hant_TW"),
        ("pt-br", "pt_BR"),
        ("sr", None),
        ("zh", None),
        ("pt", None),
    ],
)
def test_a_target_is_one_script_and_region_in_any_style_of_code(wanted, taken):
    documents = [
        {"doc_id": f"WMT26_###_news_###_{source}_###_{target}_###_1", "src_text": f"{source}>{target}"}
        for source in ("ces_Latn", "eng_Latn")
        for target in TARGETS
    ]
    write("many", documents)
    if taken:
        assert read_sources("many", "en", wanted) == [f"eng_Latn>{target}" for target in taken.split()]
    else:
        with pytest.raises(InputError, match=f"are in {wanted}_.*--tgt-lang"):
            read_sources("many", "en", wanted)


def test_a_source_may_be_named_in_the_instruction_or_nowhere():
    instructions = ["Translate from en to de_DE.", "Translate from cs to de_DE.", "You are a translator."]
    documents = [
        {"doc_id": f"0-{number}", "source_doc": str(number), "tgt_lang": "de_DE", "instruction": instruction}
        for number, instruction in enumerate(instructions)
    ]
    assert read_sources(write("blind", documents), "en", "de") == ["0", "2"]


def test_submit_and_tune_choose_a_script(model):
    documents = [with_reference(f"en-hi_{script}_IN_#_news_#_1", script, script) for script in ("Deva", "Latn")]
    write("scripts", [*documents, with_reference("en-hi_Latn_IN_#_news_#_2", "long " * 600, "long")])
    submit = ["submit", model, "--testset", "scripts", "--team", "T", "--out", "out"]
    assert "hi_Deva_IN, hi_Latn_IN. Name one of these with --tgt-lang" in refusal(*submit)
    assert "translates into hi, not into uk" in refusal(*submit, "--tgt-lang", "uk")
    output(*submit, "--tgt-lang", "hi_Deva_IN")
    assert json.loads(Path("out").read_text())["doc_id"] == "en-hi_Deva_IN_#_news_#_1"

    opened = Model(model)
    dev = DevFiles("scripts", "scripts", tgt_lang="hi-Latn").read(opened, XmlInput.of(opened.system().ini))
    assert dev.references == [["latn"]]
    copy = Model(model).copy_to("copy")
    assert "not in hi-Arab" in refusal("tune", copy, "--src", "scripts", "--ref", "scripts", "--tgt-lang", "hi-Arab")


def test_the_script_that_train_was_given_is_the_default(save, texts):
    for code, text in texts.items():
        save(code, text)
    output(*"train --src en --tgt hi --src-lang en --tgt-lang hi-Deva --out model --threads 1".split())
    write("scripts", [with_reference(f"en-hi_{script}_IN_#_news_#_1", "a", "b") for script in ("Latn", "Deva")])
    output("submit", "model", "--testset", "scripts", "--team", "T", "--out", "out")
    assert json.loads(Path("out").read_text())["tgt_lang"] == "hi_Deva_IN"
