"""The one way from a sentence to its translation, which every command takes."""
