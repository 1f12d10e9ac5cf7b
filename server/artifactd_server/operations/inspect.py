"""InspectArtifact: the outline of a pack or a definition, from any source."""

import hashlib
from functools import partial

from yarl import URL

from artifactd.v1.inspect_pb2 import InspectArtifactRequest, InspectArtifactResponse

from .. import limits
from ..call import Call, Work
from ..encoded import Encoded, encode
from ..errors import Failure, invalid
from ..formats.definitions.inspection import View, describe
from ..formats.definitions.registry_index import Release, Wanted, find_release, verified
from ..formats.documents.cache import Cache
from ..formats.documents.document import SUFFIXES, Document, names_yaml
from ..formats.packs.kinds import SECTIONS
from ..remote import urls
from ..remote.fetcher import Fetcher, Session
from ..store.resolver import Location, Resolver
from .loading import in_memory, load_error
from .registry import fetch_index

_ALL_SECTIONS = frozenset(SECTIONS)


class Inspector:
    """Serves InspectArtifact."""

    def __init__(self, resolver: Resolver, cache: Cache, fetcher: Fetcher) -> None:
        self._resolver = resolver
        self._cache = cache
        self._fetcher = fetcher

    async def __call__(self, request: InspectArtifactRequest, call: Call) -> Encoded:
        try:
            return await self._inspect(request, call)
        except Failure as failure:
            error = load_error(failure, call)
            error.retryable &= request.WhichOneof("source") not in ("artifact_json", "artifact_yaml")
            return encode(InspectArtifactResponse(error=error))

    async def _inspect(self, request: InspectArtifactRequest, call: Call) -> Encoded:
        resolver, view = self._resolver, _view(request)
        extra_dirs = resolver.reader.extra_dirs(request.extra_artifact_dirs)

        def described(document: Document) -> Encoded:
            call.hold(document.alias_allowance)
            return self._cache.value(describe, document, view)

        def fetched(document: Document, release: Release | None = None) -> Encoded:
            call.hold(document.alias_allowance)
            if release:
                self._cache.value(verified, document, release)
            wire, warnings = self._cache.value(describe, document, view)
            return Encoded(wire + self._cache.value(_provenance, document), warnings)

        def stored(location: Location) -> Encoded:
            pack = resolver.load(location, call)
            wire, warnings = described(pack.document)
            return Encoded(wire, pack.warnings + warnings)

        def by_path(path: str) -> Encoded:
            return described(Document(resolver.file(path, call).content, path, names_yaml(path)))

        match source := request.WhichOneof("source"):
            case "stored":
                location = resolver.locate(request.stored, extra_dirs)
                return await call.run(Work.READ, location.roots, partial(stored, location))
            case "json_path":
                path = resolver.reader.json_path(request.json_path, extra_dirs, *SUFFIXES)
                return await call.run(Work.READ, [resolver.reader.root_of(path)], partial(by_path, path))
            case "artifact_json" | "artifact_yaml":
                document = Document(getattr(request, source).encode(), source, source == "artifact_yaml")
                return await in_memory(document, described, call)
            case "url":
                url = self._fetcher.origins.requested(request.url, "url")
                async with self._fetcher.session(call) as session:
                    _, document = await session.get(url)
                    return await in_memory(document, fetched, call)
            case "registry":
                asked = request.registry
                if not asked.artifact_name:
                    raise invalid(
                        "artifact_name is empty.", "Give the name of an item in the registry's index."
                    )
                url = self._fetcher.origins.requested(asked.registry_url, "registry_url")
                async with self._fetcher.session(call) as session:
                    wanted = Wanted(asked.artifact_name, asked.edition, asked.version)
                    item_url, release = await self._look_up(session, url, wanted, call)
                    _, document = await session.get(item_url)
                    return await in_memory(document, partial(fetched, release=release), call)
        hint = "Set stored, json_path, artifact_json, artifact_yaml, url or registry."
        raise invalid("No source is set.", hint)

    async def _look_up(
        self, session: Session, registry: URL, wanted: Wanted, call: Call
    ) -> tuple[URL, Release]:
        index_url, index = await fetch_index(session, registry)
        release = await in_memory(index, lambda index: self._cache.value(find_release, index, wanted), call)
        return urls.under(urls.folder_of(index_url), release.path, query_from=registry), release


def _provenance(document: Document) -> bytes:
    digest = hashlib.sha256(document.content).hexdigest()
    return InspectArtifactResponse(source_url=document.origin, source_sha256=digest).SerializeToString()


def _view(request: InspectArtifactRequest) -> View:
    max_items = request.max_items if request.HasField("max_items") else limits.DEFAULT_ITEMS
    if not 1 <= max_items <= limits.MAX_ITEMS:
        raise invalid(f"max_items is {max_items}.", f"Use 1 to {limits.MAX_ITEMS}, or leave it unset.")
    sections = _ALL_SECTIONS
    if numbers := set(request.sections):
        sections = frozenset(name for name, number in SECTIONS.items() if number in numbers)
        if len(sections) < len(numbers):
            raise invalid("sections has an unknown value.", "Use SECTION_METADATA to SECTION_RULES, or none.")
    stored = request.WhichOneof("source") in ("stored", "json_path")
    return View(sections, max_items, stored, request.bundle_item)
