"""The loops over a corpus that run for every input sentence. In numpy they would take most of its time."""
