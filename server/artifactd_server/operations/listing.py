import secrets
import threading
import unicodedata
from bisect import bisect_right
from collections.abc import Callable

from cachetools import TTLCache

from artifactd.v1.list_pb2 import ListArtifactsRequest, ListArtifactsResponse

from .. import limits
from ..call import Call
from ..catalog import Catalog, Entry
from ..errors import invalid
from ..formats import packs
from ..resolver import Resolver
from . import page_token

DEFAULT_PAGE = 50
MAX_PAGE = 500

# Scanning for every page would make a long listing quadratic, so the order found for its first
# page is remembered. A replica that does not have it scans again, and the token still holds.
REMEMBER_FROM = 1000
REMEMBERED_ENTRIES = 1_000_000
REMEMBER_SECONDS = 120

Test = Callable[[Entry], bool]


class Lister:
    def __init__(self, resolver: Resolver) -> None:
        self._reader = resolver.reader
        self._catalog = Catalog(resolver)
        self._orders: TTLCache[tuple[str, bytes], list[Entry]] = TTLCache(
            REMEMBERED_ENTRIES, REMEMBER_SECONDS, getsizeof=len
        )
        self._lock = threading.Lock()

    def __call__(self, request: ListArtifactsRequest, call: Call) -> bytes:
        if request.page_size < 0:
            raise invalid(f"page_size is {request.page_size}.", f"Use 1 to {MAX_PAGE}, or leave it unset.")
        page_size = min(request.page_size or DEFAULT_PAGE, MAX_PAGE)
        tests, filters = _tests(request), page_token.fingerprint(request)
        extra_dirs = self._reader.extra_dirs(request.extra_artifact_dirs)
        cursor = page_token.decode(request.page_token, filters) if request.page_token else None
        listing_id = cursor.listing_id if cursor else secrets.token_hex(8)

        with self._lock:
            remembered = self._orders.get((listing_id, filters))
        entries = remembered or _passing(self._catalog.entries(extra_dirs, call), tests)
        index = bisect_right(entries, cursor[1:], key=lambda entry: entry[:4]) if cursor else 0

        response, room = ListArtifactsResponse(total_size=len(entries)), limits.REPLY_BYTES
        while index < len(entries) and len(response.artifacts) < page_size:
            entry = self._catalog.refresh(entries[index], call) if remembered else entries[index]
            if entry and _passing([entry], tests):
                metadata = entry.summary.metadata(entry.path)
                room -= metadata.ByteSize() + 5
                if room < 0 and response.artifacts:
                    break
                response.artifacts.append(metadata)
            index += 1
        if index < len(entries):
            cursor = page_token.Cursor(listing_id, *entries[index - 1][:4])
            response.next_page_token = page_token.encode(cursor, filters)
            if not remembered and REMEMBER_FROM <= len(entries) <= REMEMBERED_ENTRIES:
                with self._lock:
                    self._orders[listing_id, filters] = entries
        return response.SerializeToString()


def _passing(entries: list[Entry], tests: list[Test]) -> list[Entry]:
    for test in tests:
        entries = list(filter(test, entries))
    return entries


def _tests(request: ListArtifactsRequest) -> list[Test]:
    tests: list[Test] = []
    if request.pack:
        kind = packs.requested_kind(request.pack)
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
    if query := _folded(request.query):
        tests.append(lambda entry: query in _folded(entry.slug) or query in _folded(entry.summary.title))
    return tests


def _nanos(request: ListArtifactsRequest, field: str) -> int:
    try:
        return int(getattr(request, field).ToNanoseconds())
    except ValueError:
        raise invalid(f"{field} is not a valid Timestamp.", "Use a time in the years 1 to 9999.") from None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())
