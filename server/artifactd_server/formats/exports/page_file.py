"""A page or an index as `sync` stores it, under front matter that says where it came from."""

import re
import time
from collections.abc import Iterable

from artifactd.v1.pack_pb2 import ArtifactMetadata
from artifactd.v1.read_pb2 import ReadArtifactResponse

from ...text import one_line, shortened
from ..documents.times import iso_millis
from ..packs.kinds import Kind, kind_numbered
from ..pages.inert import JOINER, for_javascript
from ..pages.page import PAGE_FORMAT, TITLE_LENGTH, index, index_title, page
from .export_header import with_digest_line, yaml_string

# MkDocs puts a title into its HTML unescaped, so it must hold no tag, closing quote or entity.
_LOOK_ALIKES = str.maketrans('<>"', "\u2039\u203a\u201d")


def page_file(read: ReadArtifactResponse) -> bytes:
    metadata = read.metadata
    date = iso_millis(metadata.created_at.ToNanoseconds()) if metadata.HasField("created_at") else ""
    provenance = {
        "pack": kind_numbered(metadata.pack).name,
        "slug": metadata.slug,
        "generated_at": date,
        "source_json": metadata.json_path,
        "exported_at": iso_millis(time.time_ns()),
        "json_sha256": metadata.json_sha256,
    }
    return _with_front_matter(metadata.title.strip() or metadata.slug, date, provenance, page(read))


def index_file(kind: Kind, packs: Iterable[ArtifactMetadata]) -> bytes:
    return _with_front_matter(index_title(kind), "", {"index_of": kind.name}, index(kind, packs))


def _with_front_matter(title: str, date: str, provenance: dict[str, str], body: str) -> bytes:
    title = shortened(one_line(" ".join(title.split())), TITLE_LENGTH).translate(_LOOK_ALIKES)
    title = re.sub(r"&(?=#|\w+;)", f"&{JOINER}", title)
    lines = [
        "---",
        f"title: {yaml_string(for_javascript(title))}",
        *([f"date: {date}"] if date else []),
        "artifact:",
        *(f"  {key}: {yaml_string(for_javascript(value))}" for key, value in provenance.items()),
        f"  page_format: {PAGE_FORMAT}",
    ]
    return with_digest_line("\n".join(lines) + "\n", f"---\n\n{body}")
