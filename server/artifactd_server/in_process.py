"""The service in a command's own process, as a transport for `artifactd.client`."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any

from google.protobuf.message_factory import GetMessageClass

from artifactd.client import ArtifactError
from artifactd.v1.watch_pb2 import WatchArtifactsResponse

from .errors import Failure
from .remote.origins import Origins, load_headers
from .service.identity import Identities
from .service.service import Service
from .settings import Grants
from .telemetry import METHODS, log
from .telemetry.recorder import Recorder


class InProcess:
    """Runs each call as a server would, but without gRPC and without checking who is calling."""

    def __init__(self, grants: Grants) -> None:
        log.start()  # The log shows a bug's traceback, and any failure to reload --origin-headers.
        if headers := load_headers(grants.origin_headers):
            headers.watch()
        origins = Origins(grants.allow_origins, headers, uses_proxies=True)
        self._service = Service(grants, origins, Identities(), Recorder(logs_every_call=False))

    async def call(self, method: str, request: Any) -> Any:
        call = self._service.begin(method, {})
        try:
            wire = await self._service.answer(call, request)
            return GetMessageClass(METHODS[method].output_type).FromString(wire)
        except Failure as failure:
            raise _for_the_client(failure, call.run_id) from None
        finally:
            self._service.finish(call)

    async def watch(self, request: Any) -> AsyncGenerator[WatchArtifactsResponse, None]:
        async def follow() -> None:
            try:
                await self._service.watch(call, request, replies.put)
            except Failure as failure:
                await replies.put(failure)

        call, replies = self._service.begin("WatchArtifacts", {}), asyncio.Queue[bytes | Failure](1)
        following = asyncio.create_task(follow())
        try:
            while not isinstance(reply := await replies.get(), Failure):
                yield WatchArtifactsResponse.FromString(reply)
            raise _for_the_client(reply, call.run_id)
        finally:
            following.cancel()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self._service.close()
        log.flush()


def _for_the_client(failure: Failure, run_id: str) -> ArtifactError:
    return ArtifactError(failure.code, failure.cause, failure.hint, run_id, failure.details)
