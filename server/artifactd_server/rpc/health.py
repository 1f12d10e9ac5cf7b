"""grpc.health.v1, for the server as a whole and for the service.

The stock servicer has no `List`, its watches outlast a shutdown, and it writes to them all under
one lock, so that one stalled watcher stalls the rest.
"""

import asyncio
from typing import Any

import grpc
from grpc_health.v1 import health_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthServicer

from ..telemetry import SERVICE

_NAMES = ("", SERVICE)


class Health(HealthServicer):
    """Answers health checks with the status that the worker last reported."""

    def __init__(self) -> None:
        self._is_serving = False
        self._is_closed = False
        self._changed = asyncio.Event()

    def report(self, is_serving: bool) -> None:
        if is_serving != self._is_serving:
            self._is_serving = is_serving
            self._wake_watchers()

    def end_watches(self) -> None:
        self._is_closed = True
        self._wake_watchers()

    async def Check(self, request: HealthCheckRequest, context: Any) -> HealthCheckResponse:
        if request.service not in _NAMES:
            await context.abort(grpc.StatusCode.NOT_FOUND, "There is no such service.")
        return self._status(request.service)

    async def List(self, request: Any, context: Any) -> Any:
        statuses = {name: self._status(name) for name in _NAMES}
        return health_pb2.HealthListResponse(statuses=statuses)  # type: ignore[attr-defined]

    async def Watch(self, request: HealthCheckRequest, context: Any) -> None:
        sent = None
        while True:
            if (status := self._status(request.service)) != sent:
                await context.write(sent := status)
            elif self._is_closed:
                return
            else:
                await self._changed.wait()

    def _status(self, name: str) -> HealthCheckResponse:
        if name not in _NAMES:
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="SERVING" if self._is_serving else "NOT_SERVING")

    def _wake_watchers(self) -> None:
        self._changed.set()
        self._changed.clear()
