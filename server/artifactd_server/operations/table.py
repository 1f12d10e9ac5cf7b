"""Every operation, wired to the one resolver and the one guard."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..call import Call
from ..guard.reading import Reader
from ..guard.writing import Writer
from ..remote.fetcher import Fetcher
from ..remote.origins import Origins
from ..resolver import Resolver
from ..settings import Settings
from .diff import diff
from .export import export
from .inspect import inspect
from .listing import Lister
from .read import read

Operation = Callable[[Any, Call], bytes]


def operations(settings: Settings) -> dict[str, Operation]:
    resolver = Resolver(Reader(settings.artifact_root, settings.read_roots))
    return {
        "ReadArtifact": partial(read, resolver),
        "ExportToPath": partial(export, resolver, Writer(settings.export_roots, settings.readable_roots)),
        "InspectArtifact": partial(inspect, resolver, Fetcher(Origins(settings.allow_origins))),
        "ListArtifacts": Lister(resolver),
        "DiffArtifacts": partial(diff, resolver),
    }
