"""LibreTranslate's API, for the one language pair of the model."""

from collections.abc import Sequence
from typing import Any

from babel import Locale
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from moses_ext.serving.bodies import parameters_of
from moses_ext.serving.limits import MAX_ALTERNATIVES, MAX_CHARACTERS, Refusal
from moses_ext.serving.service import Service
from moses_ext.text.languages import language_tag, same_language
from moses_ext.text.wmt.html_documents import rewrite

_AUTO = "auto"


class LibreTranslate:
    def __init__(self, service: Service) -> None:
        self._service = service

    def routes(self) -> list[Route]:
        return [
            Route("/translate", self.translate, methods=["POST"]),
            Route("/suggest", self.suggest, methods=["POST"]),
            Route("/detect", self.detect, methods=["POST"]),
            Route("/languages", self.languages, methods=["GET", "POST"]),
            Route("/frontend/settings", self.settings),
        ]

    @property
    def _languages(self) -> tuple[str, str]:
        return self._service.live.model.manifest.languages

    async def translate(self, request: Request) -> JSONResponse:
        parameters = await parameters_of(request)
        self._check_languages(parameters)
        is_batch = isinstance(parameters.get("q"), list)
        texts = [_text({"q": text}, "q") for text in parameters["q"]] if is_batch else [_text(parameters, "q")]
        kind = parameters.get("format") or "text"
        if kind not in ("text", "html"):
            raise Refusal(400, f"The format must be text or html, not {str(kind)[:20]!r}.")
        wanted = _alternatives(parameters)
        translate = self._translate_html if kind == "html" else self._service.translate
        reply: dict[str, list[Any]] = {"translatedText": await translate(texts)}
        if wanted:
            reply["alternatives"] = [await self._runners_up(text, wanted) if kind == "text" else [] for text in texts]
        if parameters["source"] == _AUTO:
            reply["detectedLanguage"] = [self._detected()] * len(texts)
        return JSONResponse(reply if is_batch else {name: values[0] for name, values in reply.items()})

    async def _translate_html(self, documents: Sequence[str]) -> list[str]:
        lines: dict[str, str] = {}
        for document in documents:
            rewrite(document, lambda line: lines.setdefault(line, line))
        lines.update(zip(list(lines), await self._service.translate(list(lines)), strict=True))
        return [rewrite(document, lines.__getitem__) for document in documents]

    async def _runners_up(self, text: str, wanted: int) -> list[str]:
        """A text of several lines has none."""
        if "\n" in text.strip():
            return []
        return [other.text for other in (await self._service.translate_in_full(text, wanted + 1)).runners_up]

    async def suggest(self, request: Request) -> JSONResponse:
        """LibreTranslate only collects suggestions. Here one is a correction."""
        parameters = await parameters_of(request)
        self._check_languages(parameters)
        await self._service.correct(_text(parameters, "q"), _text(parameters, "s"), parameters.get("api_key"))
        return JSONResponse({"success": True})

    async def detect(self, request: Request) -> JSONResponse:
        _text(await parameters_of(request), "q")
        return JSONResponse([self._detected()])

    def _detected(self) -> dict[str, Any]:
        """Nothing is detected: all text is taken to be in the model's source language."""
        return {"language": self._languages[0], "confidence": 0}

    async def languages(self, _: Request) -> JSONResponse:
        source, target = self._languages
        return JSONResponse([{**_named(source), "targets": [target]}, {**_named(target), "targets": []}])

    async def settings(self, _: Request) -> JSONResponse:
        source, target = self._languages
        return JSONResponse(
            {
                "charLimit": MAX_CHARACTERS,
                "keyRequired": False,
                "suggestions": self._service.takes_corrections,
                "filesTranslation": False,
                "supportedFilesFormat": [],
                "language": {"source": _named(source), "target": _named(target)},
            }
        )

    def _check_languages(self, parameters: dict[str, Any]) -> None:
        source, target = self._languages
        for name, own in (("source", source), ("target", target)):
            code = _text(parameters, name)
            if not ((name == "source" and code == _AUTO) or (language_tag(code) and same_language(code, own))):
                raise Refusal(
                    400, f"{code[:20]!r} is not supported as the {name}: this server is for {source} to {target}."
                )


def _text(parameters: dict[str, Any], name: str) -> str:
    value = parameters.get(name)
    if value is None:
        raise Refusal(400, f"Invalid request: missing {name} parameter.")
    if not isinstance(value, str):
        raise Refusal(400, f"Invalid request: {name} must be text.")
    return value


def _alternatives(parameters: dict[str, Any]) -> int:
    typed = str(parameters.get("alternatives") or 0)
    if not (typed.isdecimal() and len(typed) < 10 and int(typed) <= MAX_ALTERNATIVES):
        raise Refusal(400, f"Invalid request: alternatives must be a whole number from 0 to {MAX_ALTERNATIVES}.")
    return int(typed)


def _named(code: str) -> dict[str, str]:
    return {"code": code, "name": Locale("en").languages.get(code.partition("-")[0], code)}
