"""A line that the memory has: when its stored translation is taken, and the result that this gives."""

import re
from dataclasses import replace

from moses_ext.memory.exact import Stored
from moses_ext.model.opening import Model
from moses_ext.text.constraints import Constraints
from moses_ext.translation.choice import Choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.result import Result
from moses_ext.translation.words import source_words

_LINE_BREAK = re.compile(r"[ \t]*[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]\s*")


def stored_translation(
    engine: Engine, choice: Choice, text: str, context: str | None = None, count: int | None = None
) -> Stored | None:
    """A glossary outranks the memory, so a stored translation that lacks one of its terms does not count."""
    model = engine.model
    stored = model.memory.translation_of(text, context, count) if engine.options.memory else None
    if stored and choice.glossary:
        glossary, source = engine.glossary(choice.glossary), model.codec.read(text, whole=True)
        demands = glossary.demands(source.tokens, source_words(source), Constraints())
        if not glossary.are_met(demands, model.codec.reference_tokens(stored.text, text)):
            return None
    return stored


def without_line_end(line: str) -> str:
    """In a text of several lines, the last line break is part of the text."""
    content = line.rstrip("\r\n")
    return line if "\n" in content else content


def with_stored_text(model: Model, decoded: Result, stored: Stored) -> Result:
    """The decoder's links and features stay if it came to the same words. One line in gives one line out."""
    text = stored.text
    if "\n" not in without_line_end(decoded.source) and _LINE_BREAK.search(text):
        text = _LINE_BREAK.sub(" ", text).strip(" ")
    result = replace(decoded, text=text, stored=stored, confidence=1.0)
    if not decoded.tokens:
        return result
    others = [other for other in (replace(decoded, runners_up=()), *decoded.runners_up) if other.text != text]
    result = replace(result, runners_up=others if decoded.runners_up else ())
    tokens = list(model.codec.reference_tokens(text, decoded.source))
    return result if tokens == decoded.tokens else replace(result, tokens=tokens, links=None, features={})
