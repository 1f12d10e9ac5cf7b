"""The three kinds of pack: recognizing one, summarizing it, and converting it whole."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from google.protobuf.descriptor import Descriptor

from artifactd.v1.common_pb2 import Pack
from artifactd.v1.pack_pb2 import Artifact, ArtifactMetadata
from artifactd.v1.read_pb2 import ReadArtifactResponse

from ..errors import Failure, Reason, invalid
from ..text import quoted
from .document import Document, Serialized
from .fitting import Strays, as_int32, as_nanos, as_text, message_fit, timestamp_fields
from .pointer import list_at, object_at, pointer

SCHEMA_VERSION = 1

_STRING_OR_INFINITY = re.compile(r'("(?:[^"\\]++|\\.)*+")|Infinity')


@dataclass(frozen=True, eq=False)
class Kind:
    name: str  # As files spell it: `incident_pack`.
    folder: str
    number: Pack.ValueType
    descriptor: Descriptor
    findings: tuple[str, ...]  # The brief's own lists.


def _kind(name: str, descriptor: Any) -> Kind:
    folder = name.removesuffix("_pack")
    brief = descriptor.fields_by_name["brief"].message_type
    lists = [field.name for field in brief.fields if field.is_repeated and field.message_type]
    findings = tuple(key for key in lists if key != "evidence")
    return Kind(name, folder, Pack.Value(f"PACK_{folder.upper()}"), descriptor, findings)


KINDS = {f.name: _kind(f.name, f.message_type) for f in Artifact.DESCRIPTOR.oneofs_by_name["pack"].fields}
_BY_NUMBER = {kind.number: kind for kind in KINDS.values()}


def requested_kind(number: Pack.ValueType) -> Kind:
    if number not in _BY_NUMBER:
        raise invalid("pack is unset or unknown.", "Use PACK_INCIDENT, PACK_REPO or PACK_CHANGE.")
    return _BY_NUMBER[number]


def kind_of(value: Any) -> Kind | None:
    name = object_at(value).get("pack")
    return KINDS.get(name) if type(name) is str else None


def markdown_path(json_path: str) -> str:
    return json_path.removesuffix(".json") + ".md"


def slug_of(json_path: str) -> str:
    return json_path.rpartition("/")[2].removesuffix(".json")


class Summary(NamedTuple):
    """What a listing needs of a pack, kept small because there is one for each file in the store."""

    kind: Kind
    title: str
    created_nanos: int | None
    weak: bool
    corpus: tuple[str | None, int | None] | None
    evidence_count: int
    finding_counts: tuple[int, ...]
    created_text: str = ""  # The file's `generated_at`, where that is not a time that we can read.

    def metadata(self, json_path: str) -> ArtifactMetadata:
        fields: dict[str, Any] = {
            "created_at": timestamp_fields(self.created_nanos),
            "corpus_used": self.corpus and {"name": self.corpus[0], "chunks_used": self.corpus[1]},
        }
        return ArtifactMetadata(
            pack=self.kind.number,
            slug=slug_of(json_path),
            title=self.title,
            weak=self.weak,
            evidence_count=self.evidence_count,
            section_counts=dict(zip(self.kind.findings, self.finding_counts, strict=True)),
            md_path=markdown_path(json_path),
            json_path=json_path,
            **fields,
        )


def summarize(document: Document) -> Summary:
    pack = document.value
    kind = kind_of(pack)
    if kind is None:
        raise Failure(
            Reason.UNRECOGNIZED_ARTIFACT,
            f"{quoted(document.origin)} is not a pack: its `pack` key is none of {', '.join(KINDS)}.",
            "Name a pack's JSON file. For a Paradoc definition, use InspectArtifact with its json_path.",
        )
    brief = object_at(pack, "brief")
    corpus = brief.get("corpus_used")
    created = as_nanos(pack.get("generated_at"))
    return Summary(
        kind,
        as_text(pack.get("title")) or "",
        created,
        brief.get("weak") is True,
        (as_text(corpus.get("name")), as_int32(corpus.get("chunks_used"))) if type(corpus) is dict else None,
        len(list_at(brief, "evidence")),
        tuple([len(list_at(brief, key)) for key in kind.findings]),
        (created is None and as_text(pack.get("generated_at"))) or "",
    )


def version_warnings(document: Document) -> tuple[str, ...]:
    version = as_int32(document.value.get("schema_version")) or 0
    if version <= SCHEMA_VERSION:
        return ()
    return (f"{quoted(document.origin)} has schema_version {version}, and was read as {SCHEMA_VERSION}.",)


def convert(document: Document) -> Serialized:
    """A stored pack as the `metadata` and `artifact` of a ReadArtifactResponse."""
    summary = document.derive(summarize)
    strays: Strays = []
    content = {key: value for key, value in document.value.items() if key != "pack"}
    unrecognized: dict[str, str] = {}
    artifact: Any = {summary.kind.name: message_fit(summary.kind.descriptor)(content, None, strays)}
    for where, value in strays:
        key = pointer(where)
        while key in unrecognized:  # Keys that differ only in their lone surrogates.
            key += f"\ufffd{len(unrecognized)}"
        unrecognized[key] = _json_text(value)
    warnings = list(version_warnings(document))
    if strays:
        artifact["unrecognized"] = unrecognized
        first = quoted(pointer(strays[0][0]))
        warnings.append(
            f"{len(strays)} value(s) fit no typed field and are in `unrecognized`, from {first} on."
        )
    response = ReadArtifactResponse(metadata=summary.metadata(document.origin), artifact=artifact)
    return Serialized(response.SerializeToString(), tuple(warnings))


def _json_text(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if "Infinity" in text:  # Python's spelling of a number too large for a double is not JSON.
        text = _STRING_OR_INFINITY.sub(lambda match: match[1] or "1e999", text)
    return text.encode(errors="backslashreplace").decode()  # A lone surrogate stays an escape.
