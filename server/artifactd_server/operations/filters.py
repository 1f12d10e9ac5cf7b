"""A listing's filters, as tests of a pack."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from artifactd.v1.list_pb2 import ListArtifactsRequest
from artifactd.v1.pack_pb2 import ArtifactMetadata

from ..errors import invalid
from ..formats.packs.citations import endings_of
from ..formats.packs.kinds import kind_numbered
from ..formats.packs.search import matches, needles_of
from ..store.entries import Entry
from ..store.texts import Search, Texts
from ..text import loosely_folded

Test = Callable[[Entry], bool]


class Filters:
    """The filters of one request. Those that may have to read a pack's file run last."""

    def __init__(self, request: ListArtifactsRequest, search: Search, texts: Texts, citations: Texts) -> None:
        self._search = search
        self._tests = _summary_tests(request)
        self._needles = needles_of(request.content_query)
        self._caches: list[Texts] = []
        if endings := endings_of(request.cited_paths):
            self._tests.append(lambda entry: any(map(citations.of(entry, search).__contains__, endings)))
            self._caches.append(citations)
        if needles := [needle.encode() for needle in self._needles]:
            self._tests.append(lambda entry: all(map(texts.of(entry, search).__contains__, needles)))
            self._caches.append(texts)

    @property
    def reads_packs(self) -> bool:
        return bool(self._caches)

    def make_room(self, entries: Sequence[Entry]) -> None:
        for cache in self._caches:
            cache.make_room(entries)

    def passing(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for test in self._tests:
            entries = filter(test, entries)
        return iter(entries)

    def described(self, entry: Entry) -> ArtifactMetadata:
        """A pack's metadata, with excerpts that show where the query's words are."""
        metadata = entry.summary.metadata(entry.path)
        if self._needles:
            metadata.matches.extend(self._search.read(entry, lambda pack, _: matches(pack, self._needles)))
        return metadata


def _summary_tests(request: ListArtifactsRequest) -> list[Test]:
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
    if query := loosely_folded(request.query):
        tests.append(
            lambda entry: (
                query in loosely_folded(entry.position.slug) or query in loosely_folded(entry.summary.title)
            )
        )
    return tests


def _nanos(request: ListArtifactsRequest, field: str) -> int:
    try:
        return int(getattr(request, field).ToNanoseconds())
    except ValueError:
        raise invalid(f"{field} is not a valid Timestamp.", "Use a time in the years 1 to 9999.") from None
