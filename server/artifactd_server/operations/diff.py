"""DiffArtifacts: how two packs of one kind differ."""

from artifactd.v1.diff_pb2 import DiffArtifactsRequest, DiffArtifactsResponse

from ..call import Call, Work
from ..encoded import Encoded, encode
from ..errors import invalid
from ..formats.packs import summaries
from ..formats.packs.comparison import compare
from ..formats.packs.kinds import Kind
from ..store.resolver import Resolver


async def diff(resolver: Resolver, request: DiffArtifactsRequest, call: Call) -> Encoded:
    extra_dirs = resolver.reader.extra_dirs(request.extra_artifact_dirs)
    old, new = (resolver.locate(ref, extra_dirs) for ref in (request.before, request.after))
    _check_kinds(old.kind, new.kind)

    def step() -> Encoded:
        before = resolver.load(old, call)
        after = resolver.load(new, call, before.document)
        _check_kinds(kind := before.summary.kind, after.summary.kind)
        response = DiffArtifactsResponse(
            before=before.summary.metadata(before.path), after=after.summary.metadata(after.path)
        )
        warnings = [
            one
            for side in (before, after)
            for one in side.warnings + summaries.version_warnings(side.document)
        ]
        warnings += compare(kind.descriptor, before.document.value, after.document.value, response)
        return encode(response, *warnings)

    return await call.run(Work.READ, {*old.roots, *new.roots}, step)


def _check_kinds(before: Kind | None, after: Kind | None) -> None:
    """The kind of a pack that is named by its path is not known until it has been read."""
    if before and after and before is not after:
        raise invalid(
            f"before is a {before.name} and after is a {after.name}.", "Name two packs of one kind."
        )
