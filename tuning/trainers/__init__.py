"""The ways to learn weights from lists: MERT, the expected score, and the hinge loss."""
