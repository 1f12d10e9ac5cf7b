"""From an inspect's or a diff's reply back to plain values."""

from collections.abc import Mapping
from typing import Any

from google.protobuf.struct_pb2 import Struct, Value

from artifactd.v1.inspect_pb2 import ArtifactKind, Field, InspectArtifactResponse


def kind_name(reply: InspectArtifactResponse) -> str:
    if reply.artifact_kind not in ArtifactKind.values():  # From a newer server.
        return "unknown"
    return ArtifactKind.Name(reply.artifact_kind).removeprefix("ARTIFACT_KIND_").lower()


def in_file_order(fields: Mapping[str, Field]) -> list[tuple[str, Field]]:
    return sorted(fields.items(), key=lambda item: item[1].position)


def plain(value: Value | Struct) -> Any:
    if isinstance(value, Struct):
        return {key: plain(member) for key, member in sorted(value.fields.items())}
    match value.WhichOneof("kind"):
        case "struct_value":
            return plain(value.struct_value)
        case "list_value":
            return [plain(member) for member in value.list_value.values]
        case "number_value":
            number = value.number_value
            return int(number) if number.is_integer() and abs(number) < 1e21 else number
        case "string_value":
            return value.string_value
        case "bool_value":
            return value.bool_value
    return None
