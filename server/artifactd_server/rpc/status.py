"""The one place where a failure becomes a gRPC status."""

import grpc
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


def set_status(context: grpc.ServicerContext, failure: Failure, run_id: str) -> StatusCode:
    code, message = _CODES[failure.reason], str(failure)
    details = {key: str(value).lower() for key, value in failure.details.items()}
    info = error_details_pb2.ErrorInfo(
        domain=DOMAIN,
        reason=failure.reason.name,
        metadata={"hint": failure.hint, "run_id": run_id, **details},
    )
    status = status_pb2.Status(code=code.value[0], message=message)
    status.details.add().Pack(info)
    context.set_code(code)
    context.set_details(message)
    context.set_trailing_metadata((("grpc-status-details-bin", status.SerializeToString()),))
    return code
