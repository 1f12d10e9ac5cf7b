"""ExportToPath: a pack's markdown, written to a file on the server."""

from functools import partial

from artifactd.v1.export_pb2 import ExportToPathRequest

from ..call import Call, Work
from ..encoded import Encoded, encode
from ..formats.documents.cache import Cache
from ..formats.exports import export_header
from ..formats.packs import summaries
from ..guard.writing import Writer
from ..store.pairs import Pairs, when_settled
from ..store.resolver import Resolver
from .export_file import Exportable, check_options, write_export


async def export(
    resolver: Resolver, cache: Cache, pairs: Pairs, writer: Writer, request: ExportToPathRequest, call: Call
) -> Encoded:
    check_options(request)
    destination = writer.destination(request.target_path, request.allowed_roots)
    location = resolver.locate(request, resolver.reader.extra_dirs(request.extra_artifact_dirs))

    def load() -> tuple[Exportable, tuple[str, ...]]:
        """Load the pack in a function of its own, so that its parsed JSON is freed before the write."""
        stored = resolver.load(location, call)
        call.source = stored.path
        markdown, warnings = pairs.markdown(stored, call)
        source = cache.value(export_header.source_of, stored.document, stored.summary)
        warnings += stored.warnings + cache.value(summaries.version_warnings, stored.document)
        return Exportable(source, stored.summary.created_nanos, markdown), warnings

    def step() -> Encoded:
        target = writer.target(destination)
        pack, warnings = load()
        call.path = target.path
        return encode(write_export(pack, target, request, call.hold, call.check), *warnings)

    roots = {destination.root, *location.roots}
    return await when_settled(partial(call.run, Work.WRITE, roots, step))
