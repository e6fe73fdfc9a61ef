"""Word alignment, the corpus index and the language model."""
