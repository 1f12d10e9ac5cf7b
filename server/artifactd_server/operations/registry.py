"""ListRegistry: what a registry's index holds."""

from functools import partial

from yarl import URL

from artifactd.v1.registry_pb2 import ListRegistryRequest, ListRegistryResponse

from ..call import Call
from ..encoded import Encoded, encode
from ..errors import Failure
from ..formats.definitions.registry_listing import list_index
from ..formats.documents.cache import Cache
from ..formats.documents.document import Document
from ..remote import urls
from ..remote.fetcher import Fetcher, Session
from .loading import in_memory, load_error

_INDEX = "registry.json"


async def list_registry(cache: Cache, fetcher: Fetcher, request: ListRegistryRequest, call: Call) -> Encoded:
    url = fetcher.origins.requested(request.registry_url, "registry_url")
    try:
        async with fetcher.session(call) as session:
            _, index = await fetch_index(session, url)
            return await in_memory(index, partial(cache.value, list_index), call)
    except Failure as failure:
        return encode(ListRegistryResponse(error=load_error(failure, call)))


async def fetch_index(session: Session, registry: URL) -> tuple[URL, Document]:
    """The index's URL after redirects, and the index."""
    folder = urls.folder_of(registry) if registry.name == _INDEX else registry
    return await session.get(urls.under(folder, _INDEX, query_from=registry))
