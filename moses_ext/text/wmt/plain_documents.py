"""Documents in plain text, whose paragraphs are parted by an empty line."""

from collections.abc import Callable

from moses_ext.text.markup import one_line


def rewrite(text: str, translate: Callable[[str], str]) -> str:
    """`text` with each line translated, and its breaks and indents as they are."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if words := line.strip():
            lines[number] = line.replace(words, translate(one_line(words)), 1)
    return "\n".join(lines)


def segments(text: str) -> list[str]:
    return [one_line(paragraph) for paragraph in text.split("\n\n")]


def shape(text: str) -> object:
    """Which lines have text."""
    return [bool(line.strip()) for line in text.split("\n")]
