from artifactd.v1.diff_pb2 import DiffArtifactsRequest, DiffArtifactsResponse

from ..call import Call
from ..errors import invalid
from ..formats import packs
from ..formats.comparison import compare
from ..resolver import Resolver


def diff(resolver: Resolver, request: DiffArtifactsRequest, call: Call) -> bytes:
    kind, other = packs.requested_kind(request.before.pack), packs.requested_kind(request.after.pack)
    if kind is not other:
        raise invalid(f"before is a {kind.name} and after is a {other.name}.", "Name two packs of one kind.")
    before, after = (
        resolver.by_identity(ref.pack, ref.slug, request.extra_artifact_dirs, call)
        for ref in (request.before, request.after)
    )
    response = DiffArtifactsResponse(
        before=before.summary.metadata(before.path), after=after.summary.metadata(after.path)
    )
    call.warnings += packs.version_warnings(before.document) + packs.version_warnings(after.document)
    call.warnings += compare(kind.descriptor, before.document.value, after.document.value, response)
    return response.SerializeToString()
