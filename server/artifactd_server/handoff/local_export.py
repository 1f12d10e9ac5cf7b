"""Exporting onto the disk where the command runs, from any server, by the server's own code."""

from collections.abc import Sequence

from artifactd.client import AsyncClient
from artifactd.v1.export_pb2 import ExportToPathRequest, ExportToPathResponse
from artifactd.v1.read_pb2 import ReadArtifactResponse

from ..formats.documents.document import Document
from ..formats.exports import export_header
from ..formats.packs import summaries
from ..guard.roots import Root
from ..operations.export_file import Exportable, check_options, write_export
from .local_writer import LocalWriter


async def export_locally(
    client: AsyncClient, request: ExportToPathRequest, own_stores: Sequence[Root]
) -> ExportToPathResponse:
    """Export on this machine. The person typed `allowed_roots`, so those serve as the export roots."""
    check_options(request)
    target = LocalWriter(request.allowed_roots, own_stores).target(request.target_path)
    read = await client.read(
        request.pack,
        request.slug,
        json_path=request.json_path,
        extra_artifact_dirs=request.extra_artifact_dirs,
        include_markdown=True,
        include_raw_json=True,
    )
    response = write_export(exportable(read), target, request)
    response.envelope.CopyFrom(read.envelope)
    response.envelope.warnings[:] = warnings_for_a_file(read)
    return response


def exportable(read: ReadArtifactResponse) -> Exportable:
    """From a read that has the markdown and the raw JSON."""
    document = Document(read.raw_json, read.metadata.json_path)
    summary = summaries.summarize(document)
    markdown = read.raw_markdown or read.markdown.encode()
    return Exportable(export_header.source_of(document, summary), summary.created_nanos, markdown)


def warnings_for_a_file(read: ReadArtifactResponse) -> list[str]:
    """A read's warnings, less the one about its typed fields, which a file does not have."""
    return [one for one in read.envelope.warnings if summaries.MISFITS_WARNING not in one]
