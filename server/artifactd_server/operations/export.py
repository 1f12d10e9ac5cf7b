import time

from artifactd.v1.export_pb2 import ExportToPathRequest, ExportToPathResponse

from ..call import Call
from ..formats import packs, provenance
from ..guard.atomic import Content
from ..guard.writing import Writer
from ..resolver import Resolver


def export(resolver: Resolver, writer: Writer, request: ExportToPathRequest, call: Call) -> bytes:
    target = writer.target(request.target_path, request.allowed_roots)
    stored = resolver.by_identity(request.pack, request.slug, request.extra_artifact_dirs, call)
    markdown = resolver.markdown(stored, call)
    call.warnings += stored.document.derive(packs.version_warnings)
    now = time.time_ns() // 10**6 * 10**6
    header = provenance.header(stored.summary, stored.path, now).encode()
    content = Content(
        (header, markdown),
        matches=lambda existing: provenance.is_same_export(existing, header, markdown),
        last_check=call.check,
    )
    call.path = target.path
    overwrote = target.write(content, request.overwrite)

    response = ExportToPathResponse(target_path=target.path, bytes_written=content.size, overwrote=overwrote)
    response.exported_at.FromNanoseconds(now)
    source = response.provenance
    source.pack, source.slug, source.source_json_path = request.pack, request.slug, stored.path
    if stored.summary.created_nanos is not None:
        source.created_at.FromNanoseconds(stored.summary.created_nanos)
    return response.SerializeToString()
