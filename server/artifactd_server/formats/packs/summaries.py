"""A pack's JSON: recognizing it, summarizing it, and converting it whole."""

import hashlib
from functools import lru_cache
from typing import Any, NamedTuple

from artifactd.v1.pack_pb2 import ArtifactMetadata
from artifactd.v1.read_pb2 import ReadArtifactResponse

from ...errors import Failure, Reason
from ...text import quoted
from ..documents import json_text
from ..documents.document import Document
from ..documents.pointer import list_at, object_at, pointer
from ..documents.scalars import as_int32, as_text
from ..documents.times import as_nanos, timestamp_fields
from .conversion import Misfits, message_converter
from .kinds import KINDS, Kind

SCHEMA_VERSION = 1
MISFITS_WARNING = "value(s) fit no typed field and are in `unrecognized`"


class Summary(NamedTuple):
    """What a listing needs of a pack, kept small because there is one for each file in the store."""

    kind: Kind
    digest: bytes
    title: str
    created_nanos: int | None
    weak: bool
    corpus: tuple[str | None, int | None] | None
    evidence_count: int
    finding_counts: tuple[int, ...]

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
            json_sha256=self.digest.hex(),
            **fields,
        )


def kind_of(value: Any) -> Kind | None:
    name = object_at(value).get("pack")
    return KINDS.get(name) if type(name) is str else None


def markdown_path(json_path: str) -> str:
    return json_path.removesuffix(".json") + ".md"


def slug_of(json_path: str) -> str:
    return json_path.rpartition("/")[2].removesuffix(".json")


def summarize(document: Document) -> Summary:
    pack = document.value
    kind = kind_of(pack)
    if kind is None:
        raise Failure(
            Reason.UNRECOGNIZED_ARTIFACT,
            f"{quoted(document.origin)} is not a pack: its `pack` key is none of {', '.join(KINDS)}.",
            "Name a pack's JSON file. For a definition, use InspectArtifact with its json_path.",
        )
    brief = object_at(pack, "brief")
    corpus = brief.get("corpus_used")
    return Summary(
        kind,
        hashlib.sha256(document.content).digest(),
        as_text(pack.get("title")) or "",
        as_nanos(pack.get("generated_at")),
        brief.get("weak") is True,
        (as_text(corpus.get("name")), as_int32(corpus.get("chunks_used"))) if type(corpus) is dict else None,
        len(list_at(brief, "evidence")),
        _shared(tuple([len(list_at(brief, key)) for key in kind.findings])),
    )


@lru_cache(1024)
def _shared(counts: tuple[int, ...]) -> tuple[int, ...]:
    """Return one shared tuple for equal counts. That saves 7 MiB in a store of 100,000 packs."""
    return counts


def version_warnings(document: Document) -> tuple[str, ...]:
    version = as_int32(document.value.get("schema_version")) or 0
    if version <= SCHEMA_VERSION:
        return ()
    return (f"{quoted(document.origin)} has schema_version {version}, and was read as {SCHEMA_VERSION}.",)


def convert(document: Document, summary: Summary) -> ReadArtifactResponse:
    misfits: Misfits = []
    content = {key: value for key, value in document.value.items() if key != "pack"}
    typed: Any = {summary.kind.name: message_converter(summary.kind.descriptor)(content, None, misfits)}
    response = ReadArtifactResponse(metadata=summary.metadata(document.origin), artifact=typed)
    response.envelope.warnings.extend(version_warnings(document))
    if misfits:
        unrecognized = response.artifact.unrecognized
        for where, value in misfits:
            key = pointer(where)
            while key in unrecognized:  # Keys that differ only in their lone surrogates.
                key += f"\ufffd{len(unrecognized)}"
            unrecognized[key] = json_text.dump(value)
        first = quoted(pointer(misfits[0][0]))
        response.envelope.warnings.append(f"{len(misfits)} {MISFITS_WARNING}, from {first} on.")
    return response
