"""`serve`, as a process of its own on the loopback address, with the clients that people use."""

import asyncio
import http.client
import json
import re
import socket
import subprocess
import sys
import xmlrpc.client
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest
from libretranslatepy import LibreTranslateAPI
from program import refusal
from software import software_pairs
from toy import write_rows

import moses_ext
from moses_ext import DecoderOptions
from moses_ext.serving import live_model
from moses_ext.serving.limits import MAX_BODY_BYTES, MAX_WAITING_REQUESTS, Refusal
from moses_ext.serving.live_model import LiveModel, Served
from moses_ext.serving.service import Service

KEY = "sesame"
PAIR = {"source": "en", "target": "de"}


@contextmanager
def serving(model, *flags):
    command = [sys.executable, "-m", "moses_ext", "serve", model.folder, "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url, port = re.search(r"(http://127.0.0.1:(\d+))", process.stderr.readline()).groups()
            yield SimpleNamespace(url=url, port=int(port), model=model, process=process)
        finally:
            process.terminate()
            assert "Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def server(tuned_software, tmp_path_factory):
    with serving(
        tuned_software.copy_to(tmp_path_factory.mktemp("served")), "--api-key", KEY, "--threads", "2"
    ) as server:
        yield server


def request(server, path, body=None, content_type="application/json", **headers):
    """The status and the JSON of the reply."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    content = json.dumps(body) if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, content, {"Content-Type": content_type, **headers})
    with connection.getresponse() as reply:
        text = reply.read()
    connection.close()
    return reply.status, text if path == "/RPC2" else json.loads(text)


def translated(server, q, **more):
    status, reply = request(server, "/translate", {"q": q, **PAIR, **more})
    assert status == 200, reply
    return reply["translatedText"]


def test_libretranslates_own_client_works(server):
    client = LibreTranslateAPI(server.url)
    assert client.translate("Please copy the note.", "en", "de") == "Bitte die Notiz kopieren."
    assert [(own["code"], own["name"], own["targets"]) for own in client.languages()] == [
        ("en", "English", ["de"]),
        ("de", "German", []),
    ]
    assert client.detect("Open file")[0]["language"] == "en"
    assert request(server, "/health")[1]["status"] == "ok"


def test_batches_lines_and_html_keep_their_shape(server):
    texts = ["Open row", "", "First line\nsecond line\n", "Open row\n\n  Copy task"]
    expected = ["Zeile öffnen", "", "Erste Zeile\n  zweite Zeile\n", "Zeile öffnen\n\n  Aufgabe kopieren"]
    assert translated(server, texts * 10, api_key=None) == expected * 10
    page = "<ul><li>Open <b>row</b></li><li>1 &lt; 2</li></ul><script>open file</script>"
    assert translated(server, page, format="html") == page.replace("Open <b>row</b>", "<b>Zeile</b> öffnen")


def test_alternatives_and_a_detected_language_come_when_asked_for(server):
    _, reply = request(
        server, "/translate", {"q": "Please copy the note.", "source": "auto", "target": "de-AT", "alternatives": 2}
    )
    assert len({reply["translatedText"], *reply["alternatives"]}) == 3 and reply["detectedLanguage"]["language"] == "en"


def test_a_multipart_form_is_read(server):
    fields = {"q": "Open row", **PAIR}
    parts = "".join(
        f'--x\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n' for name, value in fields.items()
    )
    assert request(server, "/translate", f"{parts}--x--\r\n", "multipart/form-data; boundary=x")[1] == {
        "translatedText": "Zeile öffnen"
    }


def test_xml_rpc_translates_with_links_and_lists(server):
    with xmlrpc.client.ServerProxy(f"{server.url}/RPC2") as moses:
        assert moses.translate({"text": "Open row"}) == {"text": "Zeile öffnen"}
        reply = moses.translate({"text": "Open row", "word-align": "true", "align": True, "nbest": 2})
        assert reply["word-align"] == [{"source-word": 0, "target-word": 1}, {"source-word": 1, "target-word": 0}]
        assert reply["align"][0] == {"tgt-start": 0, "tgt-end": 0, "src-start": 1, "src-end": 1}
        assert [entry["hyp"] == reply["text"] for entry in reply["nbest"]] == [True, False]
        for call in (lambda: moses.translate({}), lambda: moses.translate("text"), lambda: moses.optimize({})):
            with pytest.raises(xmlrpc.client.Fault):
                call()


def test_a_correction_needs_the_key_and_counts_at_once(server):
    fix = {"source": "Password", "target": "Kennwort", "alignment": "0-0"}
    with xmlrpc.client.ServerProxy(f"{server.url}/RPC2") as moses, pytest.raises(xmlrpc.client.Fault, match="key"):
        moses.updater(fix)
    assert request(server, "/suggest", {"q": "Password", "s": "Falsch", **PAIR, "api_key": "wrong"})[0] == 403
    assert translated(server, "Password") == "Passwort"
    with xmlrpc.client.ServerProxy(f"{server.url.replace('//', f'//user:{KEY}@')}/RPC2") as moses:
        moses.updater(fix)
    assert translated(server, "Password") == "Kennwort"
    correction = {"q": "Please print the invoice.", "s": "Bitte die Rechnung drucken.", **PAIR, "api_key": KEY}
    assert request(server, "/suggest", correction) == (200, {"success": True})
    assert translated(server, "Delete invoice") == "Rechnung löschen"


def test_what_another_process_adds_counts_at_once(server, tmp_path):
    moses_ext.add(server.model, **write_rows(tmp_path / "new", [("OK", "Gut so")]))
    assert translated(server, "OK") == "Gut so"


def test_many_clients_get_their_own_translations_while_corrections_come(server):
    pairs = software_pairs()[:64]

    def ask(number):
        if number % 8 == 0:
            assert (
                request(server, "/suggest", {"q": f"Say {'x' * number}!", "s": "Nein", **PAIR, "api_key": KEY})[0]
                == 200
            )
            assert request(server, "/translate", {"q": "x" * 2000, **PAIR})[0] == 400
        return translated(server, pairs[number][0])

    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(ask, range(64))) == [target for _, target in pairs]


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({**PAIR}, 400, "missing q"),
        ({"q": [1], **PAIR}, 400, "must be text"),
        ({"q": "a", "source": "en", "target": "fr"}, 400, "is for en to de"),
        ({"q": "a", "alternatives": -1, **PAIR}, 400, "alternatives"),
        ({"q": "\ud800", **PAIR}, 400, "surrogate"),
        ({"q": ["a"] * 1001, **PAIR}, 413, "1,000 texts"),
        ({"q": "a " * 60_000, **PAIR}, 413, "100,000 characters"),
        ("[" * 100_000, 400, "nested"),
        ("{", 400, "not valid JSON"),
        ("[]", 400, "JSON object"),
    ],
    ids=range(10),
)
def test_a_bad_request_is_refused_with_its_cause(server, body, status, message):
    code, reply = request(server, "/translate", body)
    assert code == status and message in reply["error"]


def test_a_large_body_is_refused_before_it_is_sent(server):
    assert request(server, "/translate", "", **{"Content-Length": str(MAX_BODY_BYTES + 1)})[0] == 413


def test_an_endless_header_is_cut_off(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as client, pytest.raises(ConnectionError):
        client.sendall(b"GET /health HTTP/1.1\r\nX: " + b"a" * 50 * MAX_BODY_BYTES)


@pytest.mark.parametrize(
    ("body", "message"),
    [("<a>" * 1000, "nested"), ('<!DOCTYPE a [<!ENTITY b "c">]><a/>', "document type"), ("<a/>", "not valid XML-RPC")],
    ids=range(3),
)
def test_bad_xml_gets_a_fault(server, body, message):
    with pytest.raises(xmlrpc.client.Fault, match=message):
        xmlrpc.client.loads(request(server, "/RPC2", body, "text/xml")[1])


def workers_of(server):
    return psutil.Process(server.process.pid).children()


def test_an_acknowledged_correction_survives_a_kill_and_the_workers_do_not(own_software):
    with serving(own_software, "--api-key", KEY, "--threads", "2") as server:
        assert request(server, "/suggest", {"q": "Password", "s": "Losung", **PAIR, "api_key": KEY})[0] == 200
        workers = workers_of(server)
        server.process.kill()
    _, left = psutil.wait_procs(workers, timeout=1)
    assert len(workers) == 2 and all(worker.status() == psutil.STATUS_ZOMBIE for worker in left)
    assert moses_ext.translate(own_software, ["Password"]) == ["Losung"]


def test_killed_workers_are_replaced_and_no_request_fails(server):
    killed = workers_of(server)
    for worker in killed:
        worker.kill()
    assert [translated(server, "Open row") for _ in range(4)] == ["Zeile öffnen"] * 4
    assert len(killed) == len(set(workers_of(server)) - set(killed)) == 2


def test_every_worker_follows_the_glossary_and_keeps_the_last_good_one(software, tmp_path):
    glossary = tmp_path / "terms.tsv"
    glossary.write_text("row\tReihe\n")
    with serving(software, "--glossary", glossary, "--threads", "2") as server:
        glossary.write_text("row\tDatenzeile\n")
        assert all("Datenzeile" in translated(server, "Please copy the row again.") for _ in range(2))
        glossary.unlink()
        assert all("Datenzeile" in translated(server, "Please copy the row again.") for _ in range(2))
        assert "Going on with the model and glossary as they were" in server.process.stderr.readline()


def test_a_full_queue_refuses_at_once_and_no_key_means_no_corrections(software):
    service = Service(LiveModel(Served(software.folder, DecoderOptions())), 1, None)

    async def flood():
        with pytest.raises(Refusal, match="without --api-key"):
            await service.correct("a", "b", "")
        requests = (service.translate(["OK"]) for _ in range(MAX_WAITING_REQUESTS + 1))
        return await asyncio.gather(*requests, return_exceptions=True)

    *answered, refused = asyncio.run(flood())
    service.close()
    assert answered == [["OK"]] * MAX_WAITING_REQUESTS and refused.status == 429


def test_a_full_journal_is_merged_beside_the_server(own_software, monkeypatch, wait_for):
    monkeypatch.setattr(live_model, "MOST_UNMERGED", 1)
    live = LiveModel(Served(own_software.folder, DecoderOptions()))
    for target in ("Kennwort", "Losung"):
        live.correct("Password", target)
    wait_for(lambda: len(live.current()[0].model.index) == len(own_software.index) + 2)
    assert live.model.memory.translation_of("Password").text == "Losung"
    live.close()


def test_a_port_in_use_is_named(software):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --host or --port" in refusal("serve", software.folder, "--port", taken.getsockname()[1])
