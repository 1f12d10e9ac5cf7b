"""Every method of the client, written once. `Client` runs the same coroutines over a blocking transport."""

import logging
from collections.abc import AsyncGenerator, Iterable
from itertools import islice
from typing import Any, Self, Unpack

from ..v1.diff_pb2 import DiffArtifactsRequest, DiffArtifactsResponse
from ..v1.export_pb2 import ExportToPathRequest, ExportToPathResponse
from ..v1.inspect_pb2 import InspectArtifactRequest, InspectArtifactResponse
from ..v1.list_pb2 import ListArtifactsRequest, ListArtifactsResponse
from ..v1.pack_pb2 import ArtifactMetadata
from ..v1.read_pb2 import BatchReadArtifactsRequest, ReadArtifactRequest, ReadArtifactResponse
from ..v1.registry_pb2 import ListRegistryRequest, ListRegistryResponse
from ..v1.watch_pb2 import WatchArtifactsRequest
from .errors import ArtifactError
from .requests import (
    ExportFields,
    Folders,
    Includes,
    InspectFields,
    ListFields,
    Options,
    PackName,
    ReadFields,
    Ref,
    build,
)
from .transport import Transport
from .watching import Event, OnConnection, events

MOST_AT_ONCE = 500  # In a page, and in a batch.
BEST_FEW = 50  # How many similar packs are returned by default. It matches the server's default.


class AsyncClient:
    """A client for asyncio. `server` is HOST:PORT or unix:PATH, by default from $ARTIFACTD_SERVER."""

    def __init__(self, server: str | Transport | None = None, **options: Unpack[Options]) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"A client has no option {min(unknown)!r}")  # A misspelled `tls` must not pass.
        if server is None or isinstance(server, str):
            # Imported here, so that a program with a transport of its own need not load gRPC.
            from .channels import AsyncChannel
            from .connection import Connection

            server = AsyncChannel(Connection(server, **options))
        self._transport = server
        self._warn = options.get("on_warning", logging.getLogger(__package__).warning)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    async def read(
        self, pack: PackName = None, slug: str = "", **fields: Unpack[ReadFields]
    ) -> ReadArtifactResponse:
        """One pack, by `pack` and `slug` or by `json_path`."""
        reply: ReadArtifactResponse = await self._transport.call(
            "ReadArtifact", build(ReadArtifactRequest, pack, slug=slug, **fields)
        )
        return reply

    async def read_many(
        self, refs: Iterable[Ref], **fields: Unpack[Includes]
    ) -> AsyncGenerator[ReadArtifactResponse | ArtifactError, None]:
        """A pack or an error for each ref, in order. It reads any number of them, in batches."""
        rest, batch = iter(refs), list[Ref]()
        while batch := [*batch, *islice(rest, MOST_AT_ONCE - len(batch))]:
            request = build(BatchReadArtifactsRequest, refs=batch, **fields)
            reply = await self._transport.call("BatchReadArtifacts", request)
            if not 0 < len(reply.results) <= len(batch):
                raise ArtifactError("INTERNAL", "The reply does not answer the batch.", "Check the server.")
            for result in reply.results:
                if result.HasField("error"):
                    yield ArtifactError.from_tool_error(result.error, reply.envelope.run_id)
                else:
                    yield result.artifact
            del batch[: len(reply.results)]

    async def pages(
        self, pack: PackName = None, *, limit: int | None = None, **fields: Unpack[ListFields]
    ) -> AsyncGenerator[ListArtifactsResponse, None]:
        """A listing's replies, with their counts, tokens and warnings, until they have held `limit` packs."""
        request = build(ListArtifactsRequest, pack, **fields)
        # A search for similar packs has one page, whose size is how many of the best are wanted.
        usual_size = (limit or BEST_FEW) if request.WhichOneof("similar") else MOST_AT_ONCE
        page_size = request.page_size or usual_size
        while limit is None or limit > 0:
            request.page_size = min(page_size, limit or page_size)
            page = await self._transport.call("ListArtifacts", request)
            yield page
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token
            limit = limit and limit - len(page.artifacts)

    async def list(
        self, pack: PackName = None, *, limit: int | None = None, **fields: Unpack[ListFields]
    ) -> AsyncGenerator[ArtifactMetadata, None]:
        """The packs that pass the filters, newest first, over every page. Warnings go to `on_warning`.

        With `similar_to_text` or `similar_to_pack`, they are the best `limit`, or 50, best first.
        """
        warned = set[str]()
        async for page in self.pages(pack, limit=limit, **fields):
            for warning in page.envelope.warnings:
                if warning not in warned:
                    warned.add(warning)
                    self._warn(warning)
            for metadata in page.artifacts:
                yield metadata

    def watch(
        self,
        pack: PackName = None,
        *,
        on_connection: OnConnection = lambda _: None,
        **fields: Unpack[Folders],
    ) -> AsyncGenerator[Event, None]:
        """The packs that are there, and then each change, for ever. Warnings go to `on_warning`.

        It raises if it fails before it has sent the packs that are there. After that it reconnects by itself,
        and yields only what differs from before the break. `on_connection` gets the error at each break, and
        None whenever the watch has caught up.
        """
        return events(
            self._transport, build(WatchArtifactsRequest, pack, **fields), self._warn, on_connection
        )

    async def export(
        self, pack: PackName = None, slug: str = "", **fields: Unpack[ExportFields]
    ) -> ExportToPathResponse:
        """Write a pack's markdown to a file on the server. It is never retried."""
        reply: ExportToPathResponse = await self._transport.call(
            "ExportToPath", build(ExportToPathRequest, pack, slug=slug, **fields)
        )
        return reply

    async def inspect(
        self, pack: PackName = None, slug: str = "", **fields: Unpack[InspectFields]
    ) -> InspectArtifactResponse:
        """The outline of a stored pack, or of the source that a keyword names."""
        if pack or slug:
            fields["stored"] = pack, slug
        reply: InspectArtifactResponse = await self._loaded(
            "InspectArtifact", build(InspectArtifactRequest, **fields)
        )
        return reply

    async def list_registry(self, registry_url: str) -> ListRegistryResponse:
        """The definitions in a registry, with their editions and versions."""
        reply: ListRegistryResponse = await self._loaded(
            "ListRegistry", ListRegistryRequest(registry_url=registry_url)
        )
        return reply

    async def diff(self, before: Ref, after: Ref, **fields: Unpack[Folders]) -> DiffArtifactsResponse:
        """How two packs of one kind differ."""
        request = build(DiffArtifactsRequest, before=before, after=after, **fields)
        reply: DiffArtifactsResponse = await self._transport.call("DiffArtifacts", request)
        return reply

    async def _loaded(self, method: str, request: Any) -> Any:
        reply = await self._transport.call(method, request)
        if reply.HasField("error"):
            raise ArtifactError.from_tool_error(reply.error, reply.envelope.run_id)
        return reply
