"""The three formats of WMT's test sets. Each gives its texts, and wraps translations of its source."""
