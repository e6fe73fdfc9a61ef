"""The one error that this package raises for bad input."""


class ContextError(ValueError):
    """A setting, corpus or stored file that cannot be used. The message names the cause and a remedy."""
