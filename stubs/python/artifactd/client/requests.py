"""The keywords of each method, which are its request's fields. proto/ says what each one means."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Required, TypeAlias, TypedDict

from google.protobuf.timestamp_pb2 import Timestamp

from ..v1.common_pb2 import PACK_UNSPECIFIED, ArtifactRef, Pack
from ..v1.export_pb2 import HeaderStyle
from ..v1.inspect_pb2 import RegistrySource, Section
from ..v1.pack_pb2 import ArtifactMetadata
from .errors import ArtifactError

# "incident", "incident_pack", "PACK_INCIDENT" or PACK_INCIDENT.
PackName: TypeAlias = "str | Pack.ValueType | None"
# Metadata stands for its `json_path`. A pair is `(pack, slug)`, and a mapping has an ArtifactRef's fields.
Ref: TypeAlias = "ArtifactRef | ArtifactMetadata | tuple[PackName, str] | Mapping[str, Any]"
FilePath: TypeAlias = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """How a client reaches its server."""

    token: str | None  # The default is $ARTIFACTD_TOKEN.
    timeout: float  # Seconds for each call, retries included. The default is 60. A watch has none.
    tls: bool  # It trusts $SSL_CERT_FILE, or else the usual CAs. `tls_ca` and `tls_cert` imply it.
    tls_ca: FilePath | None
    tls_cert: FilePath | None
    tls_key: FilePath | None
    trust_network: bool  # Send the token to another host without TLS, as in a mesh.
    # Gets each warning of a listing or a watch. By default, they are logged.
    on_warning: Callable[[str], object]


class Folders(TypedDict, total=False):
    """What every method but `list_registry` takes."""

    extra_artifact_dirs: Sequence[str]


class Includes(Folders, total=False):
    """What `read_many` takes."""

    include_markdown: bool
    include_raw_json: bool
    include_snippet: bool
    include_page: bool


class ReadFields(Includes, total=False):
    """What `read` takes."""

    json_path: str


class ListFields(Folders, total=False):
    """What `list` and `pages` take."""

    created_after: datetime | None
    created_before: datetime | None
    weak: bool | None
    query: str
    content_query: str
    cited_paths: Sequence[str]
    similar_to_text: str | None
    similar_to_pack: "Ref | None"
    page_size: int
    page_token: str


class ExportFields(Folders, total=False):
    """What `export` takes."""

    json_path: str
    target_path: Required[str]
    allowed_roots: Required[Sequence[str]]
    overwrite: bool
    overwrite_unedited: bool
    header_style: HeaderStyle.ValueType


class InspectFields(Folders, total=False):
    """What `inspect` takes: one of the first six, and any of the rest."""

    stored: Ref
    json_path: str
    artifact_json: str
    artifact_yaml: str
    url: str
    registry: RegistrySource | Mapping[str, str]
    sections: Sequence[Section.ValueType]
    max_items: int | None
    bundle_item: str


def build(kind: Any, pack: PackName = None, **fields: Any) -> Any:
    """A request of that kind. A field that holds a ref takes any `Ref`."""
    for name, value in fields.items():
        field = kind.DESCRIPTOR.fields_by_name.get(name)
        if field is None:
            raise TypeError(f"{kind.__name__} has no field {name!r}")
        if field.message_type is ArtifactRef.DESCRIPTOR and value is not None:
            fields[name] = list(map(_ref, value)) if name == "refs" else _ref(value)
        elif isinstance(value, str) and field.default_value == []:  # protobuf would split it into letters.
            fields[name] = [value]
        elif isinstance(value, datetime):  # protobuf 5.26 does not convert one by itself.
            fields[name] = Timestamp()
            fields[name].FromDatetime(value)
    return kind(**fields, **({"pack": _pack_number(pack)} if pack else {}))


def _ref(ref: Ref) -> ArtifactRef:
    if isinstance(ref, ArtifactRef):
        return ref
    if isinstance(ref, ArtifactMetadata):
        return ArtifactRef(json_path=ref.json_path)
    built: ArtifactRef = (
        build(ArtifactRef, **ref) if isinstance(ref, Mapping) else build(ArtifactRef, ref[0], slug=ref[1])
    )
    return built


def _pack_number(pack: PackName) -> Pack.ValueType:
    if not isinstance(pack, str):
        return pack or PACK_UNSPECIFIED
    try:
        return Pack.Value("PACK_" + pack.upper().removeprefix("PACK_").removesuffix("_PACK"))
    except ValueError:
        hint = 'Use "incident", "repo" or "change".'
        raise ArtifactError("INVALID_REQUEST", f"{pack!r} is no kind of pack.", hint) from None
