"""`explain` and `similar`: the pairs and training sentences behind a translation."""
