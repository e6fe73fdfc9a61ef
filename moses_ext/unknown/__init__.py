"""Translations for words that the corpus lacks: by their stems, their parts or their letters."""
