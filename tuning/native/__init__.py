"""What must run without the GIL, so that decoding threads can work side by side."""
