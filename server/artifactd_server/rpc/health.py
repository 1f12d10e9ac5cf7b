"""grpc.health.v1, for the server as a whole and for the service."""

from collections.abc import Callable
from typing import Any

import grpc
from grpc_health.v1.health import HealthServicer
from grpc_health.v1.health_pb2 import HealthCheckResponse

from ..telemetry import SERVICE


class Health(HealthServicer):
    def __init__(self) -> None:
        super().__init__()
        self._serving: bool | None = None
        self._watchers: dict[grpc.ServicerContext, Callable[[None], None]] = {}

    def report(self, serving: bool) -> None:
        if serving != self._serving:
            self._serving = serving
            for name in ("", SERVICE):
                self.set(name, HealthCheckResponse.SERVING if serving else HealthCheckResponse.NOT_SERVING)

    def Watch(self, request: Any, context: Any, send_response_callback: Any = None) -> Any:
        self._watchers[context] = send_response_callback
        if context.add_callback(lambda: self._watchers.pop(context, None)):
            return super().Watch(request, context, send_response_callback)
        del self._watchers[context]
        return None

    def end_watches(self) -> None:
        """A watch never ends by itself, and would hold every shutdown for the whole grace period."""
        while self._watchers:
            _, send = self._watchers.popitem()
            send(None)
