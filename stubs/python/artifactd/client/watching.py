"""One stream of events that survives reconnections.

Each new watch sends every pack again, so the packs are compared with those already seen.
"""

import random
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from typing import Literal, NamedTuple

from ..v1.pack_pb2 import ArtifactMetadata
from ..v1.watch_pb2 import WatchArtifactsRequest, WatchArtifactsResponse
from .errors import ArtifactError
from .transport import Transport

FIRST_PAUSE_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 3.0
# A stream that a proxy drops can end with these too.
_DROPPED = {"INTERNAL", "UNKNOWN"}

OnConnection = Callable[[ArtifactError | None], object]


class Event(NamedTuple):
    """A change to one pack, which is known by its `metadata.json_path`."""

    kind: Literal["added", "changed", "removed"]
    metadata: ArtifactMetadata
    is_initial: bool  # It was there when the watch began.


class _Mirror:
    def __init__(self) -> None:
        self._packs: dict[str, ArtifactMetadata] = {}
        self._unconfirmed: set[str] = set()
        self.has_synced = False

    def start_over(self) -> None:
        self._unconfirmed = set(self._packs)

    def apply(self, reply: WatchArtifactsResponse) -> Iterator[Event]:
        for pack in reply.removed:
            yield Event("removed", self._packs.pop(pack.json_path, pack), False)
        for pack in (*reply.added, *reply.changed):
            self._unconfirmed.discard(pack.json_path)
            earlier = self._packs.get(pack.json_path)
            if earlier is None or earlier.json_sha256 != pack.json_sha256:
                self._packs[pack.json_path] = pack
                yield Event("added" if earlier is None else "changed", pack, not self.has_synced)
        if reply.synced:
            self.has_synced = True
            for path in sorted(self._unconfirmed):
                yield Event("removed", self._packs.pop(path), False)


async def events(
    transport: Transport,
    request: WatchArtifactsRequest,
    warn: Callable[[str], object],
    on_connection: OnConnection,
) -> AsyncGenerator[Event, None]:
    mirror, pause = _Mirror(), FIRST_PAUSE_SECONDS
    warned = set[str]()
    while True:
        mirror.start_over()
        earlier_warnings, warned = warned, set()
        try:
            async with aclosing(transport.watch(request)) as replies:
                async for reply in replies:
                    for warning in reply.envelope.warnings:
                        if warning not in earlier_warnings:
                            warn(warning)
                        warned.add(warning)
                    for event in mirror.apply(reply):
                        yield event
                    if reply.synced:
                        pause = FIRST_PAUSE_SECONDS
                        on_connection(None)
            raise ArtifactError("UNAVAILABLE", "The watch was ended with no reason.", "Connect again.")
        except ArtifactError as error:
            if not (mirror.has_synced and (error.retryable or error.reason in _DROPPED)):
                raise
            on_connection(error)
        warned = warned or earlier_warnings
        await transport.sleep(
            random.uniform(pause / 2, pause)
        )  # Or all of a server's clients would return at once.
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
