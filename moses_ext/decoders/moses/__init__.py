"""A stock Moses as the decoder, on this machine or in Docker."""
