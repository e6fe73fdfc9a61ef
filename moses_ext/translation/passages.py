"""Translates texts that may have several lines, and keeps their layout."""

from collections.abc import Sequence

from moses_ext.text.layout import Layout
from moses_ext.translation.choice import Choice
from moses_ext.translation.engine import Engine
from moses_ext.translation.stored import stored_translation
from moses_ext.translation.translator import translate_block
from moses_ext.util.parallel import blocks


def translate_passages(engine: Engine, choice: Choice, texts: Sequence[str], name: str) -> list[str]:
    """On this thread. A text that the memory has as a whole comes back as it is stored."""
    stored = [stored_translation(engine, choice, text) for text in texts]
    layouts = [Layout(text) for text, own in zip(texts, stored, strict=True) if not own]
    lines = [line for layout in layouts for line in enumerate(layout.pieces, 1)]
    results = (
        result for block in blocks(lines, engine.block_size) for result in translate_block(engine, block, choice, name)
    )
    made = (layout.filled([next(results).text for _ in layout.pieces]) for layout in layouts)
    return [own.text if own else next(made) for own in stored]
