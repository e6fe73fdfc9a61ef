"""Plumbing that knows nothing of translation: files, arrays, threads, processes, the cluster and progress."""
