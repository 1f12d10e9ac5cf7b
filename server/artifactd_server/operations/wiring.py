"""Building the operations, so that they share one resolver, one cache and one catalog."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from ..call import Call
from ..encoded import Encoded
from ..formats.documents.cache import Cache
from ..guard.writing import Writer
from ..remote.fetcher import Fetcher
from ..settings import Grants
from ..store.catalog import Catalog
from ..store.pairs import Pairs
from ..store.resolver import Resolver
from .batch import read_batch
from .diff import diff
from .export import export
from .inspect import Inspector
from .listing import Lister
from .read import PackReader
from .registry import list_registry
from .watch import Watcher


class Operations:
    """The operations of one worker, by the names of their RPCs."""

    def __init__(
        self,
        grants: Grants,
        fetcher: Fetcher,
        new_call: Callable[[], Call],
        on_unreadable: Callable[[str], None],
    ) -> None:
        cache = Cache()
        resolver = Resolver(grants.artifact_roots, grants.read_roots, cache)
        catalog, pairs = Catalog(resolver, on_unreadable), Pairs(resolver, cache)
        writer = Writer(grants.export_roots, grants.readable_roots)
        reader = PackReader(resolver, cache, pairs)
        self.unary: dict[str, Callable[[Any, Call], Awaitable[Encoded]]] = {
            "ReadArtifact": reader,
            "BatchReadArtifacts": partial(read_batch, resolver, reader),
            "ExportToPath": partial(export, resolver, cache, pairs, writer),
            "InspectArtifact": Inspector(resolver, cache, fetcher),
            "ListRegistry": partial(list_registry, cache, fetcher),
            "ListArtifacts": Lister(resolver, catalog),
            "DiffArtifacts": partial(diff, resolver),
        }
        self.watch = Watcher(resolver, catalog, new_call)
