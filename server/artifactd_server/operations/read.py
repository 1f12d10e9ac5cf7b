import time

from artifactd.v1.read_pb2 import ReadArtifactRequest, ReadArtifactResponse

from ..call import Call
from ..errors import invalid
from ..formats import packs, provenance
from ..resolver import Resolver


def read(resolver: Resolver, request: ReadArtifactRequest, call: Call) -> bytes:
    if bool(request.json_path) == bool(request.pack or request.slug):
        raise invalid("The request must name one pack, one way.", "Set pack and slug, or else json_path.")
    if request.json_path:
        stored = resolver.by_path(request.json_path, request.extra_artifact_dirs, call)
    else:
        stored = resolver.by_identity(request.pack, request.slug, request.extra_artifact_dirs, call)
    wire, warnings = stored.document.derive(packs.convert)
    call.warnings += warnings
    if not (request.include_markdown or request.include_raw_json):
        return wire

    extras = ReadArtifactResponse()
    if request.include_markdown:
        markdown = resolver.markdown(stored, call)
        extras.markdown = text = markdown.decode(errors="replace")
        if "\ufffd" in text and text.encode() != markdown:
            call.warnings.append("The markdown has bytes that are not UTF-8. They became U+FFFD.")
        extras.provenance_header = provenance.header(stored.summary, stored.path, time.time_ns())
    if request.include_raw_json:
        extras.raw_json = stored.document.content
    return wire + extras.SerializeToString()
