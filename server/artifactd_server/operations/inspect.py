from artifactd.v1.common_pb2 import ToolError
from artifactd.v1.inspect_pb2 import InspectArtifactRequest, InspectArtifactResponse, Section

from ..call import Call
from ..errors import Failure, Reason, invalid
from ..formats.document import Document
from ..formats.projection import View, project
from ..remote.fetcher import Fetcher
from ..remote.registry import fetch_from_registry
from ..resolver import Resolver

DEFAULT_ITEMS = 100
MAX_ITEMS = 500

_SECTIONS = {number: name.removeprefix("SECTION_").lower() for name, number in Section.items() if number}
_DEFAULT_SECTIONS = frozenset(_SECTIONS.values()) - {"defs", "rules"}

# These say that the artifact is at fault, not the request or the server.
_LOAD_FAILURES = {
    Reason.ARTIFACT_NOT_FOUND,
    Reason.AMBIGUOUS_IDENTITY,
    Reason.MALFORMED_ARTIFACT,
    Reason.UNRECOGNIZED_ARTIFACT,
    Reason.TOO_LARGE,
    Reason.FETCH_FAILED,
}


def inspect(resolver: Resolver, fetcher: Fetcher, request: InspectArtifactRequest, call: Call) -> bytes:
    view = _view(request)
    try:
        wire, warnings = _load(resolver, fetcher, request, call).derive(project, view)
    except Failure as failure:
        if failure.reason not in _LOAD_FAILURES:
            raise
        call.reason = failure.reason
        retryable = failure.details.get("retryable", False) and not request.HasField("artifact_json")
        error = ToolError(
            code=failure.reason.name, message=str(failure), hint=failure.hint, retryable=retryable
        )
        return InspectArtifactResponse(error=error).SerializeToString()
    call.warnings += warnings
    return wire


def _view(request: InspectArtifactRequest) -> View:
    max_items = request.max_items if request.HasField("max_items") else DEFAULT_ITEMS
    if not 1 <= max_items <= MAX_ITEMS:
        raise invalid(f"max_items is {max_items}.", f"Use 1 to {MAX_ITEMS}, or leave it unset.")
    numbers = set(request.sections)
    if not numbers <= _SECTIONS.keys():
        raise invalid("sections has an unknown value.", "Use SECTION_METADATA to SECTION_RULES, or none.")
    sections = frozenset(_SECTIONS[number] for number in numbers) if numbers else _DEFAULT_SECTIONS
    return View(sections, max_items, stored=request.WhichOneof("source") in ("stored", "json_path"))


def _load(resolver: Resolver, fetcher: Fetcher, request: InspectArtifactRequest, call: Call) -> Document:
    extra_dirs = resolver.reader.extra_dirs(request.extra_artifact_dirs)
    match request.WhichOneof("source"):
        case "stored":
            return resolver.by_identity(request.stored.pack, request.stored.slug, extra_dirs, call).document
        case "json_path":
            return resolver.document(request.json_path, extra_dirs, call)
        case "artifact_json":
            document = Document(request.artifact_json.encode(), "artifact_json")
        case "url":
            url = fetcher.origins.requested(request.url, "url")
            with fetcher.session(call) as session:
                _, document = session.get(url)
        case "registry":
            if not (name := request.registry.artifact_name):
                raise invalid("artifact_name is empty.", "Give the name of an item in the registry's index.")
            url = fetcher.origins.requested(request.registry.registry_url, "registry_url")
            with fetcher.session(call) as session:
                document = fetch_from_registry(session, url, name, call)
        case _:
            raise invalid("No source is set.", "Set stored, json_path, artifact_json, url or registry.")
    call.make_room(len(document.content))
    return document
