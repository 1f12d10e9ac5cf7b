import time

from artifactd.v1.export_pb2 import HEADER_STYLE_UNSPECIFIED
from artifactd.v1.read_pb2 import ReadArtifactRequest, ReadArtifactResponse

from ..call import Call, Work
from ..errors import invalid
from ..formats import export_header, packs
from ..formats.snippets import snippet
from ..store.cache import Cache
from ..store.resolver import Resolver, StoredPack


async def read(
    resolver: Resolver, cache: Cache, request: ReadArtifactRequest, call: Call
) -> ReadArtifactResponse:
    if bool(request.json_path) == bool(request.pack or request.slug):
        raise invalid("The request must name one pack, one way.", "Set pack and slug, or else json_path.")
    extra_dirs = resolver.reader.extra_dirs(request.extra_artifact_dirs)
    path = request.json_path and resolver.reader.json_path(request.json_path, extra_dirs, ".json")

    def step() -> ReadArtifactResponse:
        if path:
            stored = resolver.by_path(path, call)
        else:
            stored = resolver.by_identity(request.pack, request.slug, extra_dirs, call)
        markdown = resolver.markdown(stored, call) if request.include_markdown else None
        response = cache.message(ReadArtifactResponse, packs.convert, stored.document, stored.summary)
        if markdown:
            _add_markdown(response, markdown, stored, cache)
        if request.include_raw_json:
            response.raw_json = stored.document.content
        if request.include_snippet:
            response.snippet = snippet(response)
        return response

    roots = [resolver.reader.root_of(path)] if path else resolver.roots(extra_dirs)
    return await call.run(Work.READ, roots, step)


def _add_markdown(response: ReadArtifactResponse, markdown: bytes, stored: StoredPack, cache: Cache) -> None:
    response.markdown = text = markdown.decode(errors="replace")
    if "\ufffd" in text and text.encode() != markdown:
        response.raw_markdown = markdown
        response.envelope.warnings.append(
            "The markdown has bytes that are not UTF-8. As text, they are U+FFFD."
        )
    source = cache.value(export_header.source_of, stored.document, stored.summary)
    header = export_header.render(source, b"", HEADER_STYLE_UNSPECIFIED, time.time_ns())
    response.provenance_header = header.decode()
