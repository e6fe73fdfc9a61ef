"""Self-contained pages and tables: the explain view and the experiment report."""
