"""Text by fixed rules: for attached Moses systems, for --tokenized, and for models of format 1."""
