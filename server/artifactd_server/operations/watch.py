"""WatchArtifacts. A watcher is sent the difference between the snapshot that it last saw and the latest.

A pack whose file is half-written or unreadable stays as it was last sent, until the file is whole or gone.
"""

import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import filterfalse, tee
from typing import NamedTuple, NoReturn

from artifactd.v1.watch_pb2 import WatchArtifactsRequest, WatchArtifactsResponse

from .. import limits
from ..call import Call
from ..encoded import Encoded, as_field
from ..errors import overloaded
from ..formats.packs.kinds import Kind, kind_numbered
from ..store.catalog import Catalog, Snapshot
from ..store.entries import Entry
from ..store.feed import Feed
from ..store.resolver import Resolver
from ..text import clip, quoted

KEEP_ALIVE_SECONDS = 30

Send = Callable[[Encoded], Awaitable[None]]


class _View(NamedTuple):
    """What a watcher has been sent: the packs of its kind in a snapshot, plus those in `kept`.

    `kept` has the packs that were sent earlier and whose files cannot be read at the moment.
    """

    kind: Kind | None
    snapshot: Snapshot | None = None
    kept: frozenset[Entry] = frozenset()


@dataclass
class _Audience:
    """The watchers of one set of folders. Those with the same view share one encoded difference."""

    feed: Feed
    size: int = 0
    latest: Snapshot | None = None
    updates: dict[_View, tuple[_View, Iterator[Encoded]]] = field(default_factory=dict)

    def update(self, view: _View, latest: Snapshot) -> tuple[_View, Iterator[Encoded]]:
        if latest is not self.latest:
            self.latest, self.updates = latest, {}
        new_view, replies = self.updates.get(view) or _difference(view, latest)
        shared, own = tee(replies)
        self.updates[view] = new_view, shared
        return new_view, own


class Watcher:
    """Serves watches, with one feed for each set of extra dirs."""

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
            await _follow(audience, _View(kind), call, send)
        finally:
            audience.size -= 1
            if not audience.size:
                audience.feed.close()
                if self._audiences.get(extra_dirs) is audience:
                    del self._audiences[extra_dirs]


async def _follow(audience: _Audience, view: _View, call: Call, send: Send) -> NoReturn:
    warned: list[str] = []
    last_sent = call.arrived
    while True:
        # Nothing is queued: a watcher that comes back late goes straight to the latest snapshot.
        until_keep_alive = last_sent + KEEP_ALIVE_SECONDS - time.monotonic()
        latest = await audience.feed.next(view.snapshot, call.arrived, until_keep_alive)
        view, replies = audience.update(view, latest) if latest else (view, iter([Encoded(b"")]))
        for wire, own_warnings in replies:
            warnings = view.snapshot.warnings if view.snapshot else []
            await send(Encoded(wire, (*own_warnings, *filterfalse(set(warned).__contains__, warnings))))
            warned, last_sent = warnings, time.monotonic()


def _difference(view: _View, latest: Snapshot) -> tuple[_View, Iterator[Encoded]]:
    def only_in(entries: list[Entry], others: list[Entry]) -> list[Entry]:
        differing = filterfalse(set(others).__contains__, reversed(entries))
        return [entry for entry in differing if view.kind in (None, entry.summary.kind)]

    seen = view.snapshot.entries if view.snapshot else []
    old = {entry.path: entry for entry in (*view.kept, *only_in(seen, latest.entries))}
    added, changed = [], []
    for entry in only_in(latest.entries, seen):
        if (was := old.pop(entry.path, None)) is None:
            added.append(entry)
        elif was.summary.digest != entry.summary.digest:
            changed.append(entry)
    kept = frozenset(old.pop(path) for path in old.keys() & latest.unreadable)
    changes = {"removed": [old[path] for path in sorted(old)], "added": added, "changed": changed}
    return _View(view.kind, latest, kept), _replies(changes, synced=view.snapshot is None)


def _replies(changes: Mapping[str, list[Entry]], synced: bool) -> Iterator[Encoded]:
    """Small replies, so that building one stalls no other call, and an unread one takes little memory."""
    wire, warnings = bytearray(), tuple[str, ...]()
    for change, entries in changes.items():
        number = WatchArtifactsResponse.DESCRIPTOR.fields_by_name[change].number
        for entry in entries:
            if len(wire) > limits.SMALL_BYTES // 2:
                yield Encoded(bytes(wire), warnings)
                wire, warnings = bytearray(), ()
            metadata = entry.summary.metadata(entry.path)
            if len(own := metadata.SerializeToString()) > limits.REPLY_BYTES - limits.SMALL_BYTES:
                # Cut its text. A default client refuses a reply this large, so this one pack would end its
                # watch each time that it connected.
                metadata.title = clip(metadata.title, limits.MIB)
                if metadata.HasField("corpus_used"):
                    metadata.corpus_used.name = clip(metadata.corpus_used.name, limits.MIB)
                own = metadata.SerializeToString()
                warnings += (f"The metadata of {quoted(entry.path)} was cut, for size.",)
            wire += as_field(number, own)
    if wire or synced:
        yield Encoded(bytes(wire) + WatchArtifactsResponse(synced=synced).SerializeToString(), warnings)
