"""Per-sentence phrase and rule tables, and Moses's table files."""
