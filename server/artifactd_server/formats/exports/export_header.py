"""The header of an export. Users keep these files, and their scripts match on its lines."""

import hashlib
import re
from typing import NamedTuple

from artifactd.v1.export_pb2 import HEADER_STYLE_FRONT_MATTER, HeaderStyle

from ...text import one_line
from ..documents.document import Document
from ..documents.scalars import as_text
from ..documents.times import as_nanos, iso_millis
from ..packs.summaries import Summary, slug_of

_CLOSES_COMMENT = re.compile(r"(--!?)>")
_RFC_3339_ENDING = re.compile(r"[T ][\d:.]+(Z|[+-]\d\d:\d\d)$")

# As far as our last value, in either style. Nothing after that is ever taken for one of our lines.
_HEADER = re.compile(
    rb"<!--\nExported from ollama-intern artifact\n(?:  \w+: .*\n){1,7}"
    rb"|---\n( *)(?:title: .*\n\1)?artifact:\n(?:\1  \w+: .*\n){1,6}"
)
SOURCE_JSON = re.compile(rb"^ +source_json: .*\n", re.M)
EXPORTED_AT = re.compile(rb'^ +exported_at: +"?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)"?\n', re.M)
SHA256 = re.compile(rb'^ +sha256: +"?([0-9a-f]{64})"?\n', re.M)


class Source(NamedTuple):
    """What a header says of its pack."""

    pack: str
    slug: str
    title: str
    generated_at: str
    source_json: str


def source_of(document: Document, summary: Summary) -> Source:
    generated_at = as_text(document.value.get("generated_at")) or ""
    # Any other spelling stays as it is, or earlier exports of the pack would no longer be recognized.
    if summary.created_nanos is not None and _RFC_3339_ENDING.search(generated_at):
        generated_at = iso_millis(summary.created_nanos)
    return Source(summary.kind.name, slug_of(document.origin), summary.title, generated_at, document.origin)


def render(
    source: Source,
    markdown: bytes,
    style: HeaderStyle.ValueType,
    exported_nanos: int,
    with_digest: bool = False,
) -> bytes:
    """A whole export."""
    values = {**source._asdict(), "exported_at": iso_millis(exported_nanos)}
    write = _with_comment
    if style == HEADER_STYLE_FRONT_MATTER:
        from .front_matter import with_front_matter as write  # Most processes meet no YAML.
    content = write(values, markdown)
    return write({**values, "sha256": _digest(content)}, markdown) if with_digest else content


def without(content: bytes, *lines: re.Pattern[bytes]) -> bytes:
    """An export less some lines of its header."""
    header = _header(content)
    rest = content[len(header) :]
    for line in lines:
        header = line.sub(b"", header, count=1)
    return header + rest


def matches_digest(content: bytes) -> bool | None:
    """Whether a file, with its CRLFs read as LFs, is as it was exported. None if it has no digest."""
    line = SHA256.search(_header(content))
    return line and line[1].decode() == hashlib.sha256(without(content, SHA256)).hexdigest()


def exported_nanos(content: bytes) -> int | None:
    line = EXPORTED_AT.search(_header(content))
    return line and as_nanos(line[1].decode())


def with_lf(content: bytes) -> bytes:
    """git converts line endings, which is no edit."""
    return content.replace(b"\r\n", b"\n")


def _with_comment(values: dict[str, str], markdown: bytes) -> bytes:
    lines = "".join(f"  {key + ':':<13} {one_line(value)}\n" for key, value in values.items())
    inert = _CLOSES_COMMENT.sub(r"\1&gt;", lines)
    return f"<!--\nExported from ollama-intern artifact\n{inert}-->\n".encode() + markdown


def _header(content: bytes) -> bytes:
    return match[0] if (match := _HEADER.match(content)) else b""


def _digest(content: bytes) -> str:
    return hashlib.sha256(with_lf(content)).hexdigest()
