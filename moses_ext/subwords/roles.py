"""The roles of a model's parts for subwords."""

PREFIX = "subwords-"
"""Stands before the roles `cutter`, `index`, `lm` and `mono-lm` of the subword system."""
CUTTER = f"{PREFIX}cutter"
MONO_TEXT = "mono-text"
"""The monolingual text, which is kept so that its pieces can be counted."""
