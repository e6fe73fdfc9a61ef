"""The suffix array over an aligned corpus, which finds a sentence's phrase pairs and where they came from."""
