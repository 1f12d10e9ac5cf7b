"""The service, in the command's own process."""

from collections.abc import Awaitable, Callable
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from artifactd.v1.watch_pb2 import WatchArtifactsResponse

from ..errors import Failure
from ..remote.origins import Origins, load_headers
from ..service.identity import Identities
from ..service.service import Service
from ..settings import Grants
from ..telemetry import METHODS, log
from ..telemetry.recorder import Recorder
from .failures import CallFailed


class InProcessService:
    def __init__(self, grants: Grants) -> None:
        log.start()  # For a bug's traceback, and a file of headers that fails to reload.
        if headers := load_headers(grants.origin_headers):
            headers.watch()
        origins = Origins(grants.allow_origins, headers)
        self._service = Service(grants, origins, Identities(), Recorder(logs_every_call=False))

    async def call(self, method: str, request: Any) -> Any:
        call = self._service.begin(method, {})
        try:
            wire = await self._service.answer(call, request)
            return GetMessageClass(METHODS[method].output_type).FromString(wire)
        except Failure as failure:
            raise CallFailed.of(failure) from None
        finally:
            self._service.finish(call)

    async def watch(self, request: Any, take: Callable[[Any], Awaitable[None]]) -> None:
        try:
            await self._service.watch(
                self._service.begin("WatchArtifacts", {}),
                request,
                lambda wire: take(WatchArtifactsResponse.FromString(wire)),
            )
        except Failure as failure:
            raise CallFailed.of(failure) from None

    async def close(self) -> None:
        await self._service.close()
        log.flush()
