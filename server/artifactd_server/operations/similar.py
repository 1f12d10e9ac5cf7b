"""The part of ListArtifacts that answers "have we seen this before?"."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from artifactd.v1.list_pb2 import ListArtifactsRequest
from artifactd.v1.pack_pb2 import ArtifactMetadata

from .. import limits
from ..call import Call, Work
from ..errors import invalid
from ..formats.packs.terms import Terms, best_matches, terms_of, terms_of_pack
from ..guard.reading import file_id
from ..store.entries import Entry
from ..store.resolver import Location, Resolver
from ..store.texts import Search
from .filters import Filters

if TYPE_CHECKING:
    from ..store.likeness import Likeness

# If a pack has more words or pairs than this, as one with a huge log does, only a sample is looked up.
_MOST_TERMS = 10_000


class Query(NamedTuple):
    """The terms to look for and, if they came from a stored pack, that pack's file."""

    terms: Terms
    path: str = ""
    file_id: tuple[int, int] | None = None


class SimilarPacks:
    """Finds the packs that are most like a query, for one worker."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver

    @cached_property
    def _likeness(self) -> "Likeness":
        from ..store.likeness import Likeness  # Imported late, so that SQLite is loaded only if needed.

        return Likeness()

    async def query(
        self, request: ListArtifactsRequest, extra_dirs: Sequence[str], call: Call
    ) -> Query | None:
        if not (source := request.WhichOneof("similar")):
            return None
        if request.page_token:
            raise invalid("A search for similar packs has one page.", "Drop page_token, and raise page_size.")
        if source == "similar_to_pack":
            location = self._resolver.locate(request.similar_to_pack, extra_dirs)
            return await call.run(Work.READ, location.roots, partial(self._like_pack, location, call))
        if len(request.similar_to_text.encode()) > limits.SIMILAR_TEXT_BYTES:
            cause = f"The text to compare is over {limits.SIMILAR_TEXT_BYTES // limits.KIB} KiB."
            raise invalid(cause, "Send only the lines around the error.")
        return Query(terms_of(request.similar_to_text))

    def best(
        self, query: Query, entries: Sequence[Entry], filters: Filters, count: int, search: Search
    ) -> Iterator[ArtifactMetadata]:
        scores, weights = self._likeness.rank(query.terms, entries, search)
        others = (entry for entry in scores if entry.path != query.path and entry.file_id != query.file_id)
        for entry in islice(filters.passing(others), count):
            metadata = entry.summary.metadata(entry.path)
            metadata.score = scores[entry]
            metadata.matches.extend(search.read(entry, lambda pack, _: best_matches(pack, weights)))
            yield metadata

    def _like_pack(self, location: Location, call: Call) -> Query:
        pack = self._resolver.load(location, call)
        words, pairs = map(_sample, terms_of_pack(pack.document.value))
        return Query(Terms(words, pairs), pack.path, file_id(pack.status))


def _sample(terms: set[str]) -> set[str]:
    """At most _MOST_TERMS of the terms, chosen in the same way on every replica."""
    return terms if len(terms) <= _MOST_TERMS else set(sorted(terms)[:: len(terms) // _MOST_TERMS + 1])
