"""What a model keeps of its corpus as it was written."""
