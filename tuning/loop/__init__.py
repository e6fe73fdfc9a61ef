"""Tuning with a decoder: decode, train, repeat."""
