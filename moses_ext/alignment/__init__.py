"""Word links: reading a user's, and aligning a corpus."""
