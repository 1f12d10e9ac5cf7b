import time
from collections.abc import Awaitable, Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import tee
from typing import NoReturn

from artifactd.v1.pack_pb2 import ArtifactMetadata
from artifactd.v1.watch_pb2 import WatchArtifactsRequest, WatchArtifactsResponse

from .. import limits
from ..call import Call
from ..errors import overloaded
from ..formats.kinds import Kind, kind_numbered
from ..store.catalog import Catalog, Snapshot
from ..store.feed import Feed
from ..store.resolver import Resolver
from ..store.scanner import Entry
from ..text import clip, quoted

KEEP_ALIVE_SECONDS = 30

Send = Callable[[WatchArtifactsResponse], Awaitable[None]]
# What a watcher has been sent, by path. Watchers that are level with each other share one.
Known = Mapping[str, Entry]


class _Step:
    """From what a watcher knows to what it should. It is worked out once, for all who take it."""

    def __init__(self, before: Known | None, after: Known) -> None:
        # `before` is kept so that its ID, which is this step's key, stays its own.
        self.before, self.after = before, after
        old = before or {}
        new = [entry for path, entry in after.items() if old.get(path) is not entry]
        changes = {
            "removed": [old[path] for path in sorted(old.keys() - after.keys())],
            "added": [entry for entry in new if entry.path not in old],
            "changed": [
                one for one in new if one.path in old and old[one.path].summary.digest != one.summary.digest
            ],
        }
        self._wires = _encoded_replies(changes, synced=before is None)

    def replies(self) -> Iterator[WatchArtifactsResponse]:
        self._wires, own = tee(self._wires)
        return map(WatchArtifactsResponse.FromString, own)


@dataclass
class _Audience:
    """The watchers of one set of folders, and the steps that they have taken to its latest snapshot."""

    feed: Feed
    size: int = 0
    snapshot: Snapshot | None = None
    states: dict[Hashable, Known] = field(default_factory=dict)
    steps: dict[tuple[int, Kind | None], _Step] = field(default_factory=dict)

    def step(self, known: Known | None, snapshot: Snapshot, kind: Kind | None) -> _Step:
        if snapshot is not self.snapshot:
            self.snapshot, self.states, self.steps = snapshot, {}, {}
        if (key := (id(known), kind)) not in self.steps:
            self.steps[key] = _Step(known, self._state(known or {}, snapshot, kind))
        return self.steps[key]

    def _state(self, known: Known, snapshot: Snapshot, kind: Kind | None) -> Known:
        # A file that is half-written stays as the watcher last saw it.
        kept = frozenset(known[path] for path in snapshot.unreadable if path in known)
        if (kind, kept) not in self.states:
            packs = [one for one in reversed(snapshot.entries) if kind in (None, one.summary.kind)]
            self.states[kind, kept] = {one.position.path: one for one in (*packs, *kept)}
        return self.states[kind, kept]


class Watcher:
    def __init__(self, resolver: Resolver, catalog: Catalog, new_call: Callable[[], Call]) -> None:
        self._resolver = resolver
        self._catalog = catalog
        self._new_call = new_call
        self._audiences: dict[tuple[str, ...], _Audience] = {}

    async def __call__(self, request: WatchArtifactsRequest, call: Call, send: Send) -> NoReturn:
        kind = kind_numbered(request.pack) if request.pack else None
        extra_dirs = tuple(self._resolver.reader.extra_dirs(request.extra_artifact_dirs))
        call.watched_roots = self._resolver.roots(extra_dirs)
        audience = self._audiences.get(extra_dirs)
        if audience is None or audience.feed.has_failed:
            if audience is None and len(self._audiences) >= limits.WATCHED_FOLDER_SETS:
                raise overloaded("different sets of extra_artifact_dirs being watched")
            feed = Feed(self._catalog, extra_dirs, call.watched_roots, self._new_call())
            audience = self._audiences[extra_dirs] = _Audience(feed)
        audience.size += 1
        try:
            await _follow(audience, kind, call, send)
        finally:
            audience.size -= 1
            if not audience.size:
                audience.feed.close()
                if self._audiences.get(extra_dirs) is audience:
                    del self._audiences[extra_dirs]


async def _follow(audience: _Audience, kind: Kind | None, call: Call, send: Send) -> NoReturn:
    known, seen, warned = None, None, set[str]()
    last_sent = call.arrived
    while True:
        # Nothing is queued: a watcher that comes back late goes straight to the latest snapshot.
        until_keep_alive = last_sent + KEEP_ALIVE_SECONDS - time.monotonic()
        snapshot = await audience.feed.next(seen, call.arrived, until_keep_alive)
        replies = iter([WatchArtifactsResponse()])
        if snapshot:
            step = audience.step(known, snapshot, kind)
            known, seen, replies = step.after, snapshot, step.replies()
            del step  # Or a stalled watcher would keep the state that it came from too.
        for reply in replies:
            if seen:
                reply.envelope.warnings.extend(one for one in seen.warnings if one not in warned)
                warned = set(seen.warnings)
            await send(reply)
            last_sent = time.monotonic()


def _encoded_replies(changes: Mapping[str, list[Entry]], synced: bool) -> Iterator[bytes]:
    """Small replies, so that building one stalls no other call, and an unread one takes little memory."""
    reply, size = WatchArtifactsResponse(), 0
    for change, entries in changes.items():
        for entry in entries:
            if size > limits.SMALL_BYTES // 2:
                yield reply.SerializeToString()
                reply, size = WatchArtifactsResponse(), 0
            metadata = entry.summary.metadata(entry.path)
            own_size = metadata.ByteSize()  # To learn that is to encode it.
            if own_size > limits.REPLY_BYTES - limits.SMALL_BYTES:
                _shorten(metadata, reply)
                own_size = metadata.ByteSize()
            getattr(reply, change).append(metadata)
            size += own_size
    if size or synced:
        reply.synced = synced
        yield reply.SerializeToString()


def _shorten(metadata: ArtifactMetadata, reply: WatchArtifactsResponse) -> None:
    """Or this one pack would end every default client's watch, each time that it connected."""
    metadata.title = clip(metadata.title, limits.MIB)
    if metadata.HasField("corpus_used"):
        metadata.corpus_used.name = clip(metadata.corpus_used.name, limits.MIB)
    reply.envelope.warnings.append(f"The metadata of {quoted(metadata.json_path)} was cut, for size.")
