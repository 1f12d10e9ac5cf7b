"""ListArtifacts: the packs that pass some filters, a page at a time."""

import secrets
from bisect import bisect_right
from collections.abc import Iterable, Iterator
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
from ..formats.packs.citations import citations
from ..formats.packs.search import searchable
from ..store import misplaced, texts
from ..store.catalog import Catalog, Snapshot
from ..store.entries import Entry
from ..store.resolver import Resolver
from ..store.texts import Search, Texts
from . import page_token
from .filters import Filters
from .page_token import Cursor
from .similar import SimilarPacks

# Scanning for every page would make a long listing quadratic. So in a store of LARGE_STORE packs or more,
# later pages reuse the first page's scan for SCAN_LASTS_SECONDS. A replica that did not serve the first page
# scans for itself, and the token still works.
LARGE_STORE = 1000
SCAN_LASTS_SECONDS = 120

_ARTIFACTS = ListArtifactsResponse.ARTIFACTS_FIELD_NUMBER


class _Scanned(NamedTuple):
    since: float
    total_size: int


class Lister:
    """Serves listings."""

    def __init__(self, resolver: Resolver, catalog: Catalog) -> None:
        self._resolver = resolver
        self._catalog = catalog
        self._texts = Texts(searchable, texts.TEXT_CAPACITY)
        self._citations = Texts(citations, texts.CITATIONS_CAPACITY)
        self._similar = SimilarPacks(resolver)
        self._listings: TTLCache[tuple[str, bytes], _Scanned] = TTLCache(4096, SCAN_LASTS_SECONDS)

    async def __call__(self, request: ListArtifactsRequest, call: Call) -> Encoded:
        if request.page_size < 0:
            hint = f"Use 1 to {limits.MAX_PAGE}, or leave it unset."
            raise invalid(f"page_size is {request.page_size}.", hint)
        size = min(request.page_size or limits.DEFAULT_PAGE, limits.MAX_PAGE)
        search = Search(reader := self._resolver.reader, call)
        filters = Filters(request, search, self._texts, self._citations)
        extra_dirs = reader.extra_dirs(request.extra_artifact_dirs)
        query = await self._similar.query(request, extra_dirs, call)
        fingerprint = page_token.fingerprint(request)
        cursor = page_token.decode(request.page_token, fingerprint) if request.page_token else None
        listing_id = cursor.listing_id if cursor else secrets.token_hex(8)
        scanned = self._listings.get((listing_id, fingerprint))
        look = partial(self._catalog.snapshot, extra_dirs, scanned.since if scanned else call.arrived, call)

        def reply(snapshot: Snapshot, packs: list[bytes], rest: ListArtifactsResponse) -> Encoded:
            hints = () if cursor else misplaced.hints(reader, snapshot, extra_dirs)
            wire = b"".join([*packs, rest.SerializeToString()])
            return Encoded(wire, (*hints, *dict.fromkeys(search.warnings), *snapshot.warnings))

        def page(snapshot: Snapshot) -> tuple[Encoded, _Scanned | None]:
            """The reply and, if later pages may rely on this one's scan, what they need to know of it."""
            filters.make_room(snapshot.entries)
            if query:
                packs = _as_many_as_fit(self._similar.best(query, snapshot.entries, filters, size, search))
                return reply(snapshot, packs, ListArtifactsResponse(total_size=len(packs))), None
            if scanned:
                on_page = islice(filters.passing(_after(cursor, snapshot.entries)), size)
                snapshot = look([*(entry.path for entry in on_page), *snapshot.unreadable])
                total_size, later = scanned.total_size, filters.passing(_after(cursor, snapshot.entries))
            else:
                passed = list(filters.passing(snapshot.entries))
                total_size, later = len(passed), _after(cursor, passed)
            upcoming = list(islice(later, size + 1))
            packs = _as_many_as_fit(map(filters.described, upcoming[:size]))
            rest = ListArtifactsResponse(total_size=total_size)
            if len(packs) < len(upcoming):
                next_cursor = Cursor(listing_id, upcoming[len(packs) - 1].position)
                rest.next_page_token = page_token.encode(next_cursor, fingerprint)
            is_lasting = rest.next_page_token and not scanned and len(snapshot.entries) >= LARGE_STORE
            return reply(snapshot, packs, rest), _Scanned(call.arrived, total_size) if is_lasting else None

        roots = self._resolver.roots(extra_dirs)
        if query or filters.reads_packs:
            # The scan and the search are separate steps, so that a slow search does not hold a thread that
            # plain listings need.
            snapshot = await call.run(Work.SCAN, roots, look)
            answer, lasting = await call.run(Work.SEARCH, roots, partial(page, snapshot))
        else:
            answer, lasting = await call.run(Work.SCAN, roots, lambda: page(look()))
        if lasting:
            self._listings[listing_id, fingerprint] = lasting
        return answer


def _after(cursor: Cursor | None, entries: list[Entry]) -> Iterator[Entry]:
    start = bisect_right(entries, cursor.after, key=attrgetter("position")) if cursor else 0
    return map(entries.__getitem__, range(start, len(entries)))


def _as_many_as_fit(packs: Iterable[ArtifactMetadata]) -> list[bytes]:
    """Encode as many packs as fit in a reply. The first is taken even if it is too large."""
    room, taken = limits.REPLY_BYTES, list[bytes]()
    for metadata in packs:
        wire = as_field(_ARTIFACTS, metadata.SerializeToString())
        room -= len(wire)
        if room < 0 and taken:
            break
        taken.append(wire)
    return taken
