"""ListArtifacts: the packs that pass some filters, a page at a time."""

import secrets
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from cachetools import TTLCache

from artifactd.v1.list_pb2 import ListArtifactsRequest, ListArtifactsResponse
from artifactd.v1.pack_pb2 import ArtifactMetadata

from .. import limits
from ..call import Call, Work
from ..encoded import Encoded, as_field
from ..errors import invalid
from ..formats.packs.kinds import kind_numbered
from ..formats.packs.search import matches, words_of
from ..store.catalog import Catalog, Snapshot
from ..store.entries import Entry
from ..store.resolver import Resolver
from ..store.texts import Texts
from ..text import folded
from . import page_token
from .page_token import Cursor

# A scan for every page would make a long listing quadratic, so one scan serves a store this large
# for this long. A replica that has not seen the listing scans, and the token still holds.
LARGE_STORE = 1000
SCAN_LASTS_SECONDS = 120

_ARTIFACTS = ListArtifactsResponse.ARTIFACTS_FIELD_NUMBER

Test = Callable[[Entry], bool]


class _Scanned(NamedTuple):
    since: float
    total_size: int


class Lister:
    """Serves listings."""

    def __init__(self, resolver: Resolver, catalog: Catalog) -> None:
        self._resolver = resolver
        self._catalog = catalog
        self._texts = Texts(resolver.reader)
        self._listings: TTLCache[tuple[str, bytes], _Scanned] = TTLCache(4096, SCAN_LASTS_SECONDS)

    async def __call__(self, request: ListArtifactsRequest, call: Call) -> Encoded:
        if request.page_size < 0:
            hint = f"Use 1 to {limits.MAX_PAGE}, or leave it unset."
            raise invalid(f"page_size is {request.page_size}.", hint)
        size = min(request.page_size or limits.DEFAULT_PAGE, limits.MAX_PAGE)
        words, filters = words_of(request.content_query), page_token.fingerprint(request)
        tests = _tests(request)
        extra_dirs = self._resolver.reader.extra_dirs(request.extra_artifact_dirs)
        cursor = page_token.decode(request.page_token, filters) if request.page_token else None
        listing_id = cursor.listing_id if cursor else secrets.token_hex(8)
        scanned = self._listings.get((listing_id, filters))
        look = partial(self._catalog.snapshot, extra_dirs, scanned.since if scanned else call.arrived, call)

        warnings: list[str] = []
        if words:
            tests.append(self._texts.test(words, call, warnings))

        def described(entry: Entry) -> ArtifactMetadata:
            metadata = entry.summary.metadata(entry.path)
            if words:
                metadata.matches.extend(
                    self._texts.read(entry, lambda _, pack: matches(pack, words), call, warnings)
                )
            return metadata

        def page(snapshot: Snapshot) -> tuple[Encoded, _Scanned | None]:
            """The reply and, if later pages may rely on this one's scan, what they need to know of it."""
            if words:
                self._texts.make_room(snapshot.entries)
            if scanned:
                on_page = (entry.path for entry in _after(cursor, snapshot.entries, tests, size))
                snapshot = look([*on_page, *snapshot.unreadable])
                total_size, upcoming = scanned.total_size, _after(cursor, snapshot.entries, tests, size + 1)
            else:
                passed = list(_passing(snapshot.entries, tests))
                total_size, upcoming = len(passed), _after(cursor, passed, [], size + 1)
            packs, rest = (
                _as_many_as_fit(map(described, upcoming[:size])),
                ListArtifactsResponse(total_size=total_size),
            )
            if len(packs) < len(upcoming):
                next_cursor = Cursor(listing_id, upcoming[len(packs) - 1].position)
                rest.next_page_token = page_token.encode(next_cursor, filters)
            reply = Encoded(b"".join([*packs, rest.SerializeToString()]), (*warnings, *snapshot.warnings))
            is_lasting = rest.next_page_token and not scanned and len(snapshot.entries) >= LARGE_STORE
            return reply, _Scanned(call.arrived, total_size) if is_lasting else None

        roots = self._resolver.roots(extra_dirs)
        if (
            words
        ):  # The scan is a step of its own, so that it is shared with plain listings, and the search is not.
            snapshot = await call.run(Work.SCAN, roots, look)
            reply, lasting = await call.run(Work.SEARCH, roots, partial(page, snapshot))
        else:
            reply, lasting = await call.run(Work.SCAN, roots, lambda: page(look()))
        if lasting:
            self._listings[listing_id, filters] = lasting
        return reply


def _after(cursor: Cursor | None, entries: list[Entry], tests: list[Test], count: int) -> list[Entry]:
    start = bisect_right(entries, cursor.after, key=attrgetter("position")) if cursor else 0
    return list(islice(_passing(map(entries.__getitem__, range(start, len(entries))), tests), count))


def _passing(entries: Iterable[Entry], tests: list[Test]) -> Iterator[Entry]:
    for test in tests:
        entries = filter(test, entries)
    return iter(entries)


def _as_many_as_fit(packs: Iterable[ArtifactMetadata]) -> list[bytes]:
    """Encoded, and at least one."""
    room, taken = limits.REPLY_BYTES, list[bytes]()
    for metadata in packs:
        wire = as_field(_ARTIFACTS, metadata.SerializeToString())
        room -= len(wire)
        if room < 0 and taken:
            break
        taken.append(wire)
    return taken


def _tests(request: ListArtifactsRequest) -> list[Test]:
    tests: list[Test] = []
    if request.pack:
        kind = kind_numbered(request.pack)
        tests.append(lambda entry: entry.summary.kind is kind)
    if request.HasField("weak"):
        weak = request.weak
        tests.append(lambda entry: entry.summary.weak == weak)
    if request.HasField("created_after"):
        after = _nanos(request, "created_after")
        tests.append(lambda entry: (made := entry.summary.created_nanos) is not None and made >= after)
    if request.HasField("created_before"):
        before = _nanos(request, "created_before")
        tests.append(lambda entry: (made := entry.summary.created_nanos) is not None and made <= before)
    if query := folded(request.query):
        tests.append(
            lambda entry: query in folded(entry.position.slug) or query in folded(entry.summary.title)
        )
    return tests


def _nanos(request: ListArtifactsRequest, field: str) -> int:
    try:
        return int(getattr(request, field).ToNanoseconds())
    except ValueError:
        raise invalid(f"{field} is not a valid Timestamp.", "Use a time in the years 1 to 9999.") from None
