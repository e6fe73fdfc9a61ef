"""The errors that a user can cause and mend."""


class MosesExtError(Exception):
    """Its message names the cause and the way out; the command line prints it without a traceback."""


class InputError(MosesExtError):
    """A file or an option that cannot be used, named with its line where there is one."""


class ModelError(MosesExtError):
    """A model folder that is missing, damaged, busy or written by a later release."""


class DecoderError(MosesExtError):
    """Moses or Docker could not be started, failed, or gave incomplete output."""
