"""From the files that users bring to the tokens that a decoder sees, and back."""
