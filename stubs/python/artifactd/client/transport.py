"""The interface between a client and whatever carries its calls to a service."""

from collections.abc import AsyncGenerator
from typing import Any, Protocol

from ..v1.watch_pb2 import WatchArtifactsRequest, WatchArtifactsResponse

DEFAULT_SERVER = "127.0.0.1:50051"


class Transport(Protocol):
    """Carries requests and replies, and raises each failure as an `ArtifactError`.

    A blocking transport has these coroutines too. They just never suspend.
    """

    async def call(self, method: str, request: Any) -> Any: ...

    def watch(self, request: WatchArtifactsRequest) -> AsyncGenerator[WatchArtifactsResponse, None]: ...

    async def sleep(self, seconds: float) -> None: ...

    async def close(self) -> None: ...
