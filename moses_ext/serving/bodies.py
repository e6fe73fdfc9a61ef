"""Reading a request's body within the limits on size, time and nesting."""

import asyncio
import json
import re
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from moses_ext.serving.limits import BODY_SECONDS, MAX_BODY_BYTES, MAX_NESTING, Refusal

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]', re.DOTALL)


async def body_of(request: Request) -> bytes:
    too_large = Refusal(413, f"A request can have {MAX_BODY_BYTES:,} bytes. Split it.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise Refusal(408, f"The request did not arrive within {BODY_SECONDS} seconds.") from None
    return bytes(body)


async def parameters_of(request: Request) -> dict[str, Any]:
    """From a JSON object or a form, and from the URL. A form's field that repeats gives a list."""
    body = await body_of(request)
    parameters: dict[str, Any] = dict(request.query_params)
    if "json" in request.headers.get("content-type", ""):
        return parameters | _json_object(body)

    async def replay() -> Message:
        return {"type": "http.request", "body": body}

    try:
        async with Request(request.scope, replay).form(max_files=0) as form:
            return parameters | {
                name: form[name] if len(form.getlist(name)) == 1 else form.getlist(name) for name in form
            }
    except HTTPException as error:
        raise Refusal(400, f"The form cannot be read: {error.detail}") from None


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        text = body.decode("utf-8-sig")
        _check_nesting(text)
        parameters = json.loads(text)
    except ValueError as error:
        raise Refusal(400, f"The request is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(parameters, dict):
        raise Refusal(400, "The request must be a JSON object.")
    return parameters


def _check_nesting(text: str) -> None:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth > MAX_NESTING:
            raise too_deep()


def too_deep() -> Refusal:
    return Refusal(400, f"The request is nested more than {MAX_NESTING} levels deep.")
