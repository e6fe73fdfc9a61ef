"""A model's folder: its manifest, opening it, and changing it."""
