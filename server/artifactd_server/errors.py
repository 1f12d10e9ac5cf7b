"""What can go wrong, in the service's own terms."""

from typing import Self

from artifactd.v1.common_pb2 import ErrorReason, ToolError

from . import limits
from .text import clip, one_line, quoted

Reason = ErrorReason

_STATUSES = {
    Reason.INVALID_REQUEST: "INVALID_ARGUMENT",
    Reason.TOKEN_INVALID: "UNAUTHENTICATED",
    Reason.USER_NOT_ALLOWED: "PERMISSION_DENIED",
    Reason.SCOPE_MISSING: "PERMISSION_DENIED",
    Reason.PATH_NOT_ALLOWED: "PERMISSION_DENIED",
    Reason.ORIGIN_NOT_ALLOWED: "PERMISSION_DENIED",
    Reason.ARTIFACT_NOT_FOUND: "NOT_FOUND",
    Reason.MARKDOWN_NOT_FOUND: "NOT_FOUND",
    Reason.TARGET_EXISTS: "ALREADY_EXISTS",
    Reason.AMBIGUOUS_IDENTITY: "FAILED_PRECONDITION",
    Reason.MALFORMED_ARTIFACT: "FAILED_PRECONDITION",
    Reason.UNRECOGNIZED_ARTIFACT: "FAILED_PRECONDITION",
    Reason.TOO_LARGE: "FAILED_PRECONDITION",
    Reason.TARGET_NOT_A_FILE: "FAILED_PRECONDITION",
    Reason.STORAGE_FULL: "RESOURCE_EXHAUSTED",
    Reason.STORAGE_FAILED: "UNAVAILABLE",
    Reason.OVERLOADED: "UNAVAILABLE",
    Reason.SHUTTING_DOWN: "UNAVAILABLE",
    Reason.INTERNAL: "INTERNAL",
}
# The reasons that blame the artifact, not the request or the server. InspectArtifact and ListRegistry report
# them in the reply's `error` field.
LOAD_FAILURES = {
    "ARTIFACT_NOT_FOUND",
    "AMBIGUOUS_IDENTITY",
    "MALFORMED_ARTIFACT",
    "UNRECOGNIZED_ARTIFACT",
    "TOO_LARGE",
    "FETCH_FAILED",
    "INTEGRITY_MISMATCH",
}


class Failure(Exception):
    """A call that cannot be served: why, and what to do about it."""

    def __init__(self, reason: Reason.ValueType, cause: str, hint: str, **details: bool) -> None:
        self.reason = reason
        # Clipped so that a trailer, which holds the message twice and escaped, stays under 8 KB.
        self.cause = clip(one_line(cause), 1000)
        self.hint = hint
        self.details = details
        super().__init__(f"{self.cause} {hint}")

    @property
    def code(self) -> str:
        return Reason.Name(self.reason)

    @property
    def status(self) -> str:
        """The name of its gRPC status code."""
        return _STATUSES[self.reason]

    @property
    def is_io_error(self) -> bool:
        """Whether the storage failed, not this one file. Skipping the file would then hide a good pack."""
        is_storage = self.reason in (Reason.STORAGE_FAILED, Reason.STORAGE_FULL)
        return is_storage and not isinstance(self, AccessDenied)

    def as_tool_error(self) -> ToolError:
        retryable = self.details.get("retryable", False)
        return ToolError(code=self.code, message=str(self), hint=self.hint, retryable=retryable)

    def without_frames(self) -> Self:
        """Drop the traceback, whose frames would keep parsed documents in memory after their step ends."""
        self.__context__ = self.__cause__ = self.__traceback__ = None
        return self


class AccessDenied(Failure):
    """The file system denies the server's user."""


class Unsettled(Failure):
    """A file is being written. The call gets a few more tries before it fails with this."""


class ConfigError(Exception):
    """The operator's flags, or the files that they name, cannot be used."""


def invalid(cause: str, hint: str) -> Failure:
    return Failure(Reason.INVALID_REQUEST, cause, hint)


def too_large(origin: str) -> Failure:
    cause = f"{quoted(origin)} is larger than {limits.FILE_BYTES // limits.MIB} MiB."
    return Failure(Reason.TOO_LARGE, cause, "Shorten it or split it.")


def too_deep(origin: str) -> Failure:
    return Failure(
        Reason.TOO_LARGE, f"{quoted(origin)} nests deeper than {limits.DEPTH} levels.", "Flatten it."
    )


def too_many_values(*origins: str) -> Failure:
    cause = f"There are more than {limits.VALUES:,} values in {' and '.join(map(quoted, origins))}."
    return Failure(Reason.TOO_LARGE, cause, "Shorten it or split it.")


def overloaded(what: str) -> Failure:
    return Failure(Reason.OVERLOADED, f"There are too many {what}.", "Retry with backoff, or add replicas.")
