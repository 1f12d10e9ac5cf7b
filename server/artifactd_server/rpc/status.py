"""The one place where a failure becomes a gRPC status."""

from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode

from ..errors import Failure, Reason

DOMAIN = "artifactd"

_CODES = {
    Reason.INVALID_REQUEST: StatusCode.INVALID_ARGUMENT,
    Reason.PATH_NOT_ALLOWED: StatusCode.PERMISSION_DENIED,
    Reason.ORIGIN_NOT_ALLOWED: StatusCode.PERMISSION_DENIED,
    Reason.SCOPE_MISSING: StatusCode.PERMISSION_DENIED,
    Reason.TOKEN_INVALID: StatusCode.UNAUTHENTICATED,
    Reason.ARTIFACT_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.MARKDOWN_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.TARGET_EXISTS: StatusCode.ALREADY_EXISTS,
    Reason.AMBIGUOUS_IDENTITY: StatusCode.FAILED_PRECONDITION,
    Reason.MALFORMED_ARTIFACT: StatusCode.FAILED_PRECONDITION,
    Reason.UNRECOGNIZED_ARTIFACT: StatusCode.FAILED_PRECONDITION,
    Reason.TOO_LARGE: StatusCode.FAILED_PRECONDITION,
    Reason.TARGET_NOT_A_FILE: StatusCode.FAILED_PRECONDITION,
    Reason.STORAGE_FULL: StatusCode.RESOURCE_EXHAUSTED,
    Reason.STORAGE_FAILED: StatusCode.UNAVAILABLE,
    Reason.OVERLOADED: StatusCode.UNAVAILABLE,
    Reason.INTERNAL: StatusCode.INTERNAL,
}


class Status:
    def __init__(self, code: StatusCode, details: str = "", rich: bytes = b"") -> None:
        self.code, self.name, self.number = code, code.name, code.value[0]
        self.details = details
        self.trailing_metadata = (("grpc-status-details-bin", rich),) if rich else ()


OK = Status(StatusCode.OK)


def of_failure(failure: Failure, run_id: str) -> Status:
    code, message = _CODES[failure.reason], str(failure)
    details = {key: str(value).lower() for key, value in failure.details.items()}
    metadata = {"hint": failure.hint, "run_id": run_id, **details}
    rich = status_pb2.Status(code=code.value[0], message=message)
    rich.details.add().Pack(
        error_details_pb2.ErrorInfo(domain=DOMAIN, reason=failure.reason.name, metadata=metadata)
    )
    return Status(code, message, rich.SerializeToString())


def of_abandoned(seconds_left: float) -> Status:
    # A client that gives up at its own deadline does so a moment before ours.
    return Status(StatusCode.DEADLINE_EXCEEDED if seconds_left < 0.05 else StatusCode.CANCELLED)
