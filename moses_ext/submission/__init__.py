"""WMT submissions."""

from moses_ext.submission.writing import write_submission

__all__ = ["write_submission"]
