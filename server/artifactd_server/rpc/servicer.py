"""ArtifactService. Its methods only hand their calls to the service.

Replies come back encoded, since the service joins them from cached pieces.
"""

import asyncio
from typing import Any

import grpc

from artifactd.v1.diff_pb2 import DiffArtifactsRequest
from artifactd.v1.export_pb2 import ExportToPathRequest
from artifactd.v1.inspect_pb2 import InspectArtifactRequest
from artifactd.v1.list_pb2 import ListArtifactsRequest
from artifactd.v1.read_pb2 import BatchReadArtifactsRequest, ReadArtifactRequest
from artifactd.v1.registry_pb2 import ListRegistryRequest
from artifactd.v1.service_pb2_grpc import ArtifactServiceServicer
from artifactd.v1.watch_pb2 import WatchArtifactsRequest

from ..service.service import Service
from .interceptor import current_call


class Servicer(ArtifactServiceServicer):
    """The RPCs of ArtifactService, as gRPC calls them."""

    def __init__(self, service: Service, max_connection_age: float) -> None:
        self._service = service
        # gRPC varies a connection's maximum age by up to a tenth. A watch ends only after that, so that its
        # client's next watch is sure to use a new connection.
        self._watch_seconds = max_connection_age * 1.1

    async def ReadArtifact(self, request: ReadArtifactRequest, context: Any) -> bytes:
        return await self._service.answer(current_call.get(), request)

    async def BatchReadArtifacts(self, request: BatchReadArtifactsRequest, context: Any) -> bytes:
        return await self._service.answer(current_call.get(), request)

    async def ExportToPath(self, request: ExportToPathRequest, context: Any) -> bytes:
        return await self._service.answer(current_call.get(), request)

    async def InspectArtifact(self, request: InspectArtifactRequest, context: Any) -> bytes:
        return await self._service.answer(current_call.get(), request)

    async def ListRegistry(self, request: ListRegistryRequest, context: Any) -> bytes:
        return await self._service.answer(current_call.get(), request)

    async def ListArtifacts(self, request: ListArtifactsRequest, context: Any) -> bytes:
        return await self._service.answer(current_call.get(), request)

    async def DiffArtifacts(self, request: DiffArtifactsRequest, context: Any) -> bytes:
        return await self._service.answer(current_call.get(), request)

    async def WatchArtifacts(self, request: WatchArtifactsRequest, context: Any) -> None:
        has_begun = False

        async def send(reply: bytes) -> None:
            nonlocal has_begun
            try:
                # Send the headers separately. If they went with the first write, ending the stream during
                # that write would send them twice.
                if not has_begun:
                    has_begun = True
                    await context.send_initial_metadata(())
                await context.write(reply)
            except grpc.aio.BaseError:  # The caller has gone, and gRPC is about to cancel this call.
                raise asyncio.CancelledError from None

        await self._service.watch(current_call.get(), request, send, self._watch_seconds)
