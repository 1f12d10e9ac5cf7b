"""DiffArtifacts: how two packs of one kind differ."""

from artifactd.v1.diff_pb2 import DiffArtifactsRequest, DiffArtifactsResponse

from ..call import Call, Work
from ..encoded import Encoded, encode
from ..errors import invalid
from ..formats import packs
from ..formats.comparison import compare
from ..formats.kinds import kind_numbered
from ..store.resolver import Resolver


async def diff(resolver: Resolver, request: DiffArtifactsRequest, call: Call) -> Encoded:
    kind, other = kind_numbered(request.before.pack), kind_numbered(request.after.pack)
    if kind is not other:
        raise invalid(f"before is a {kind.name} and after is a {other.name}.", "Name two packs of one kind.")
    extra_dirs = resolver.reader.extra_dirs(request.extra_artifact_dirs)

    def step() -> Encoded:
        before = resolver.by_identity(kind.number, request.before.slug, extra_dirs, call)
        after = resolver.by_identity(kind.number, request.after.slug, extra_dirs, call, before.document)
        response = DiffArtifactsResponse(
            before=before.summary.metadata(before.path), after=after.summary.metadata(after.path)
        )
        warnings = [
            one for side in (before, after) for one in side.warnings + packs.version_warnings(side.document)
        ]
        warnings += compare(kind.descriptor, before.document.value, after.document.value, response)
        return encode(response, *warnings)

    return await call.run(Work.READ, resolver.roots(extra_dirs), step)
