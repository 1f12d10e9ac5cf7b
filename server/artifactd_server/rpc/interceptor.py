"""Admitting a call before its request is read, and turning each failure into a status, once."""

import time
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from ..errors import Failure
from ..service.served_call import ServedCall
from ..service.service import Service
from ..telemetry import METHODS, SERVICE

DOMAIN = "artifactd"

current_call: ContextVar[ServedCall] = ContextVar("current_call")

_METHOD_NAMES = {f"/{SERVICE}/{name}": name for name in METHODS}
_Status = tuple[grpc.StatusCode, str, tuple[tuple[str, bytes]]]


class Interceptor(grpc.aio.ServerInterceptor):
    """Wraps every call to ArtifactService. Health and reflection pass through untouched."""

    def __init__(self, service: Service, mutual_tls: bool) -> None:
        self._service = service
        self._mutual_tls = mutual_tls
        self._wrapped = cache(self._wrap)

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: Any
    ) -> Any:
        handler = await continuation(details)
        if (method := _METHOD_NAMES.get(details.method)) is None:  # Health and reflection are open.
            return handler
        current_call.set(call := self._service.begin(method, dict(details.invocation_metadata)))
        try:
            await self._service.admit(call)
        except Failure as failure:
            # Refuse from a streaming handler, because gRPC would read the whole request before it ran a unary
            # one.
            return grpc.stream_stream_rpc_method_handler(partial(self._refuse, failure))
        return self._wrapped(handler)

    def _wrap(self, handler: Any) -> Any:
        method = handler.unary_unary or handler.unary_stream

        def decode(wire: bytes) -> Any:
            try:
                return handler.request_deserializer(wire)
            except DecodeError:
                return None

        async def serve(wire: bytes, context: Any) -> Any:
            self._describe(call := current_call.get(), len(wire), context)
            try:
                return await method(decode(wire), context)
            except Failure as failure:
                status = _status(failure)
            finally:
                if call.traffic.has_claims:
                    context.add_done_callback(lambda _: self._service.finish(call))
                else:
                    self._service.finish(call)
            del wire  # An abort keeps this frame alive until the next garbage collection.
            # Only an abort sends the status with no headers before it, and clients and proxies retry a call
            # only if it failed that way.
            return await context.abort(*status)

        if handler.response_streaming:
            return grpc.unary_stream_rpc_method_handler(serve)
        return grpc.unary_unary_rpc_method_handler(serve)

    async def _refuse(self, failure: Failure, _requests: Any, context: Any) -> None:
        self._describe(call := current_call.get(), 0, context)
        self._service.refused(call, failure)
        await context.abort(*_status(failure))

    def _describe(self, call: ServedCall, request_bytes: int, context: Any) -> None:
        call.peer, call.request_bytes = context.peer(), request_bytes
        if self._mutual_tls and not call.caller:
            call.caller = next(iter(context.peer_identities() or ()), b"").decode(errors="replace")
        if (seconds := context.time_remaining()) is not None:
            call.deadline = time.monotonic() + seconds


def _status(failure: Failure) -> _Status:
    code, message = grpc.StatusCode[failure.status], str(failure)
    details = {key: str(value).lower() for key, value in failure.details.items()}
    metadata = {"hint": failure.hint, "run_id": current_call.get().run_id, **details}
    rich = status_pb2.Status(code=code.value[0], message=message)
    rich.details.add().Pack(
        error_details_pb2.ErrorInfo(domain=DOMAIN, reason=failure.code, metadata=metadata)
    )
    return code, message, (("grpc-status-details-bin", rich.SerializeToString()),)
