"""mosesserver's XML-RPC methods, `translate` and `updater`."""

import xmlrpc.client
from base64 import b64decode
from contextlib import suppress
from typing import Any
from xml.parsers import expat

from starlette.requests import Request
from starlette.responses import Response

from moses_ext.errors import MosesExtError
from moses_ext.serving.bodies import body_of, too_deep
from moses_ext.serving.limits import MAX_ALTERNATIVES, MAX_NESTING, Refusal, status_of
from moses_ext.serving.service import Service
from moses_ext.text.markup import fit_for_xml
from moses_ext.translation.reports import links_between_words
from moses_ext.translation.result import Result

_METHODS = ("translate", "updater", "system.listMethods")


class MosesServer:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def call(self, request: Request) -> Response:
        """A fault has the code that HTTP would have for it."""
        body = await body_of(request)
        answer: Any
        try:
            answer = (await self._answer(*_parsed(body), request),)
        except MosesExtError as error:
            answer = xmlrpc.client.Fault(status_of(error), str(error))
        return Response(fit_for_xml(xmlrpc.client.dumps(answer, methodresponse=True)), media_type="text/xml")

    async def _answer(self, arguments: tuple[Any, ...], method: str | None, request: Request) -> Any:
        if method not in _METHODS:
            raise Refusal(404, f"There is no method {str(method)[:40]!r}. This server has {', '.join(_METHODS)}.")
        if method == "system.listMethods":
            return _METHODS
        if len(arguments) != 1 or not isinstance(fields := arguments[0], dict):
            raise Refusal(400, f"{method} takes one struct.")
        if method == "translate":
            return await self._translate(fields)
        links = _text(fields, "alignment") if "alignment" in fields else None
        key = fields.get("api_key") or request.query_params.get("api_key") or _password(request)
        await self._service.correct(_text(fields, "source"), _text(fields, "target"), key, links)
        return "Phrase table updated"

    async def _translate(self, fields: dict[str, Any]) -> dict[str, Any]:
        text, entries = _text(fields, "text"), fields.get("nbest", 0)
        if not isinstance(entries, int) or not 0 <= entries <= MAX_ALTERNATIVES:
            raise Refusal(400, f"nbest must be an int from 0 to {MAX_ALTERNATIVES}.")
        wanted = [name for name in ("align", "word-align") if fields.get(name) not in (None, False, "false", "0")]
        if not (entries or wanted):
            return {"text": (await self._service.translate([text]))[0]}
        result = await self._service.translate_in_full(text, entries)
        answer = {"text": result.text, **self._alignments(result, result.source, wanted)}
        if entries:
            answer["nbest"] = [
                {"hyp": entry.text, "totalScore": entry.score, **self._alignments(entry, result.source, wanted)}
                for entry in (result, *result.runners_up)
            ]
        return answer

    def _alignments(self, entry: Result, source: str, wanted: list[str]) -> dict[str, Any]:
        """Positions count what spaces part. A phrase is a run of target words that have the same source words."""
        links = links_between_words(self._service.live.model, entry, source)
        phrases: list[dict[str, int]] = []
        for place in sorted({written for _, written in links}):
            sources = [given for given, written in links if written == place]
            span = {"src-start": min(sources), "src-end": max(sources)}
            if phrases and span.items() <= phrases[-1].items():
                phrases[-1]["tgt-end"] = place
            else:
                phrases.append({"tgt-start": place, "tgt-end": place, **span})
        words = [{"source-word": given, "target-word": written} for given, written in links]
        return {name: phrases if name == "align" else words for name in wanted}


def _parsed(body: bytes) -> tuple[tuple[Any, ...], str | None]:
    """The library's own reader would expand entities and nest without end, so the body is checked first."""
    depth = 0

    def move(step: int) -> None:
        nonlocal depth
        depth += step
        if depth > MAX_NESTING:
            raise too_deep()

    def refuse_document_type(*_: object) -> None:
        raise Refusal(400, "An XML-RPC request has no document type.")

    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: move(1)
    parser.EndElementHandler = lambda name: move(-1)
    parser.StartDoctypeDeclHandler = refuse_document_type
    try:
        parser.Parse(body, True)
        return xmlrpc.client.loads(body)
    except (expat.ExpatError, xmlrpc.client.Error, ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise Refusal(400, f"The request is not valid XML-RPC: {error}") from None


def _text(fields: dict[str, Any], name: str) -> str:
    if not isinstance(fields.get(name), str):
        raise Refusal(400, f"The struct needs the string {name!r}.")
    return fields[name]


def _password(request: Request) -> str | None:
    """As a client sends it for a URL such as http://user:KEY@localhost:5000/RPC2."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(credentials).decode().partition(":")[2]
    return credentials if scheme.lower() == "bearer" else None
