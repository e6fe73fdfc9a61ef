"""N-gram language models: estimating, mixing and storing them."""
