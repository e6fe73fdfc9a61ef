"""A reader for each format that holds both languages in one file."""
