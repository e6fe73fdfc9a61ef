"""The one error that `tuning` raises for input that its user can mend."""


class TuningError(ValueError):
    """Its message names the cause, the file and line where there is one, and the way out."""
