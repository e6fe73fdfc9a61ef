"""What the server takes at most, and how it says no. docs/serving.md lists these."""

from moses_ext.errors import InputError, MosesExtError

MAX_BODY_BYTES = 1_000_000
MAX_TEXTS = 1_000
MAX_CHARACTERS = 100_000  # of a request's texts together
MAX_NESTING = 16
MAX_ALTERNATIVES = 100
MAX_WAITING_CHARACTERS = 1_000_000
MAX_WAITING_REQUESTS = 256
MAX_CONNECTIONS = 512
BODY_SECONDS = 30


class Refusal(MosesExtError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        """HTTP's."""


def status_of(error: Exception) -> int:
    if isinstance(error, Refusal):
        return error.status
    return 400 if isinstance(error, InputError) else 500
