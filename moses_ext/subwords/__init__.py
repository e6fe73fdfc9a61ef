"""Words cut into pieces, for the system whose translations join those of the word-based one."""
