"""Reading and writing raw text as the user's own corpus does it. docs/text.md gives the whole way."""
