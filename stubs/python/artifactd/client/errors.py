"""The one exception that the client raises."""

from collections.abc import Mapping

from ..v1.common_pb2 import ToolError

# Temporary failures: the request itself may be fine, so a retry can succeed.
_PASSING = {"UNAVAILABLE", "OVERLOADED", "STORAGE_FAILED", "SHUTTING_DOWN", "DEADLINE_EXCEEDED", "CANCELLED"}


class ArtifactError(Exception):
    """A call that failed.

    Attributes:
        reason: What to branch on. It is an `ErrorReason`, such as "ARTIFACT_NOT_FOUND", or else the name of
            gRPC's status for a call that the service never answered, such as "UNAVAILABLE".
        cause: What went wrong, for people.
        hint: What to do about it.
        run_id: The call's ID in the server's log. It is empty if no server answered.
        details: What else the server says, such as `same_content` and `edited` for an export.
    """

    def __init__(
        self, reason: str, cause: str, hint: str = "", run_id: str = "", details: Mapping[str, bool] = {}
    ) -> None:
        super().__init__(reason, cause, hint, run_id, dict(details))
        self.reason = reason
        self.cause = cause.removesuffix(hint).strip()
        self.hint = hint
        self.run_id = run_id
        self.details = dict(details)

    @classmethod
    def from_tool_error(cls, error: ToolError, run_id: str) -> "ArtifactError":
        return cls(
            error.code, error.message, error.hint, run_id, {"retryable": True} if error.retryable else {}
        )

    @property
    def retryable(self) -> bool:
        """Whether the same call may succeed later. A repeat with `overwrite` could undo a later write."""
        return self.details.get("retryable", self.reason in _PASSING)

    def __str__(self) -> str:
        return f"{self.reason}: {self.cause} {self.hint}".strip()


class SetupError(ArtifactError):
    """The client's own options cannot be used. Its reason is "INVALID_REQUEST"."""
