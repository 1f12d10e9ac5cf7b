"""What can go wrong, in the service's own terms. `rpc.status` turns it into gRPC's."""

from enum import Enum, auto

from . import limits
from .text import clip, one_line, quoted


class Reason(Enum):
    INVALID_REQUEST = auto()
    PATH_NOT_ALLOWED = auto()
    ORIGIN_NOT_ALLOWED = auto()
    SCOPE_MISSING = auto()
    TOKEN_INVALID = auto()
    ARTIFACT_NOT_FOUND = auto()
    MARKDOWN_NOT_FOUND = auto()
    TARGET_EXISTS = auto()
    AMBIGUOUS_IDENTITY = auto()
    MALFORMED_ARTIFACT = auto()
    UNRECOGNIZED_ARTIFACT = auto()
    TOO_LARGE = auto()
    TARGET_NOT_A_FILE = auto()
    STORAGE_FULL = auto()
    STORAGE_FAILED = auto()
    OVERLOADED = auto()
    INTERNAL = auto()
    FETCH_FAILED = auto()


class Failure(Exception):
    """A call that cannot be served: why, and what to do about it."""

    def __init__(self, reason: Reason, cause: str, hint: str, **details: bool) -> None:
        self.reason = reason
        # Clipped so that a trailer, which holds the message twice and escaped, stays under 8 KB.
        self.cause = clip(one_line(cause), 1000)
        self.hint = hint
        self.details = details
        super().__init__(f"{self.cause} {hint}")


class Abandoned(Exception):
    """The caller cancelled, or its deadline passed."""


class ConfigError(Exception):
    """The operator's flags, or the files that they name, cannot be used."""


def invalid(cause: str, hint: str) -> Failure:
    return Failure(Reason.INVALID_REQUEST, cause, hint)


def too_large(origin: str) -> Failure:
    cause = f"{quoted(origin)} is larger than {limits.FILE_BYTES // limits.MIB} MiB."
    return Failure(Reason.TOO_LARGE, cause, "Shorten it or split it.")


def overloaded(what: str) -> Failure:
    return Failure(Reason.OVERLOADED, f"Too many {what} are waiting.", "Retry with backoff, or add replicas.")
