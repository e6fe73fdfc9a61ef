"""One interface over the embedded decoder, Moses on this machine and Moses in Docker."""
