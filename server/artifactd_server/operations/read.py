"""ReadArtifact: one pack, typed and whole."""

import time
from functools import partial

from artifactd.v1.export_pb2 import HEADER_STYLE_UNSPECIFIED
from artifactd.v1.read_pb2 import BatchReadArtifactsRequest, ReadArtifactRequest, ReadArtifactResponse

from ..call import Call, Work
from ..encoded import Encoded, encode
from ..formats.documents.cache import Cache
from ..formats.documents.document import Document
from ..formats.exports import export_header
from ..formats.packs import summaries
from ..formats.pages.page import page
from ..formats.pages.snippets import snippet
from ..store.pairs import Pairs, when_settled
from ..store.resolver import Resolver, StoredPack


class PackReader:
    """Serves reads."""

    def __init__(self, resolver: Resolver, cache: Cache, pairs: Pairs) -> None:
        self._resolver = resolver
        self._cache = cache
        self._pairs = pairs

    async def __call__(self, request: ReadArtifactRequest, call: Call) -> Encoded:
        location = self._resolver.locate(
            request, self._resolver.reader.extra_dirs(request.extra_artifact_dirs)
        )

        def step() -> Encoded:
            return self.reply(self._resolver.load(location, call), request, call)

        return await when_settled(partial(call.run, Work.READ, location.roots, step))

    def reply(
        self, stored: StoredPack, wanted: ReadArtifactRequest | BatchReadArtifactsRequest, call: Call
    ) -> Encoded:
        extras = self._markdown(stored, call) if wanted.include_markdown else Encoded(b"")
        wire, warnings = self._cache.value(_typed, stored.document, stored.summary)
        parts = [wire, extras.wire]
        if wanted.include_raw_json:
            parts.append(ReadArtifactResponse(raw_json=stored.document.content).SerializeToString())
        if wanted.include_snippet or wanted.include_page:
            read = ReadArtifactResponse.FromString(wire)
            rendered = ReadArtifactResponse(
                snippet=snippet(read) if wanted.include_snippet else "",
                page=page(read) if wanted.include_page else "",
            )
            parts.append(rendered.SerializeToString())
        return Encoded(b"".join(filter(None, parts)), stored.warnings + warnings + extras.warnings)

    def _markdown(self, stored: StoredPack, call: Call) -> Encoded:
        markdown, warnings = self._pairs.markdown(stored, call)
        source = self._cache.value(export_header.source_of, stored.document, stored.summary)
        header = export_header.render(source, b"", HEADER_STYLE_UNSPECIFIED, time.time_ns())
        text = markdown.decode(errors="replace")
        reply = ReadArtifactResponse(markdown=text, provenance_header=header.decode())
        if "\ufffd" in text and text.encode() != markdown:
            reply.raw_markdown = markdown
            warnings += ("The markdown has bytes that are not UTF-8. As text, they are U+FFFD.",)
        return encode(reply, *warnings)


def _typed(document: Document, summary: summaries.Summary) -> Encoded:
    return encode(summaries.convert(document, summary))
