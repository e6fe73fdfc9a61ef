"""A model as files that a stock Moses runs alone."""
