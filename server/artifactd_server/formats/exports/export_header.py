"""The header of an export. Users keep these files, and their scripts match on its lines."""

import hashlib
import json
import re
from contextlib import suppress
from typing import NamedTuple

from artifactd.v1.export_pb2 import HEADER_STYLE_FRONT_MATTER, HeaderStyle

from ...text import one_line
from ..documents.document import Document
from ..documents.scalars import as_text
from ..documents.times import as_nanos, iso_millis
from ..packs.summaries import Summary, slug_of

_CLOSES_COMMENT = re.compile(r"(--!?)>")
_RFC_3339_ENDING = re.compile(r"[T ][\d:.]+(Z|[+-]\d\d:\d\d)$")

# Matches a header, in either style, up to our last value. Nothing after that counts as one of our lines.
_HEADER = re.compile(
    rb"<!--\nExported from ollama-intern artifact\n(?:  \w+: .*\n){1,7}"
    rb"|---\n( *)(?:title: .*\n\1)?(?:date: .*\n)?artifact:\n(?:\1  \w+: .*\n){1,8}"
)
# Our lines in a file that may have been edited, even in its front matter.
_OUR_LINES = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:<!--\nExported from ollama-intern artifact|---\n(?:(?!---\n).*\n)*? *artifact:)\n"
    rb"((?:(?: +\w+:.*| *#.*|)\n){1,40})"
)
_PAGE_HEADER = re.compile(
    rb"---\ntitle: .*\n(?:date: .*\n)?artifact:\n(?: +\w+: .*\n)*? +page_format: .*\n.*\n"
)
_INDENT = re.compile(rb"\n {3,}|\n (?! )")
_SINGLE_QUOTED = re.compile(rb"^( *\w+: )'(.*)'$", re.M)
# Characters that JSON does not escape, but that YAML refuses or reads as line breaks, or that reverse the
# direction of text.
_ACTIVE_IN_YAML = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")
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
    # Only an RFC 3339 time is normalized. Any other spelling stays as it is, or earlier exports of the pack
    # would not be recognized.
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


def with_digest_line(head: str, rest: str) -> bytes:
    """A page, with the digest's line between the two parts."""
    return f'{head}  sha256: "{_digest((head + rest).encode())}"\n{rest}'.encode()


def yaml_string(value: str) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _ACTIVE_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def comment_value(value: str) -> str:
    return _CLOSES_COMMENT.sub(r"\1&gt;", one_line(value))


def stated(content: bytes) -> dict[str, str]:
    """What a file's header says, by key. It is empty for a file that is not ours."""
    if not (block := _OUR_LINES.match(content)):
        return {}
    pairs = (line.partition(":") for line in block[1].decode(errors="replace").split("\n")[:-1])
    unquoted = _unquoted if b"<!--" not in content[:7] else str
    return {key.strip(): unquoted(value.strip()) for key, _, value in pairs}


def without(content: bytes, *lines: re.Pattern[bytes]) -> bytes:
    """An export less some lines of its header."""
    header = _header(content)
    rest = content[len(header) :]
    for line in lines:
        header = line.sub(b"", header, count=1)
    return header + rest


def matches_digest(content: bytes) -> bool | None:
    """Whether a file, after `as_written`, matches the digest in its header. None if it has no digest."""
    line = SHA256.search(_header(content))
    return line and line[1].decode() == hashlib.sha256(without(content, SHA256)).hexdigest()


def exported_nanos(content: bytes) -> int | None:
    line = EXPORTED_AT.search(_header(content))
    return line and as_nanos(line[1].decode())


def as_written(content: bytes) -> bytes:
    """Undo the changes that tools make, so that they do not count as someone's edits.

    git converts line endings, and prettier requotes and indents a page's header.
    """
    text = _with_lf(content)
    if not (header := _PAGE_HEADER.match(text)):
        return text
    requoted = _SINGLE_QUOTED.sub(_double_quoted, header[0]) if b"'" in header[0] else header[0]
    return _INDENT.sub(b"\n  ", requoted) + text[header.end() :]


def _double_quoted(line: re.Match[bytes]) -> bytes:
    return line[1] + yaml_string(line[2].decode(errors="replace").replace("''", "'")).encode()


def _unquoted(value: str) -> str:
    if value.startswith('"') and "\\" in value:
        with suppress(ValueError):
            return str(json.loads(value))
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    return value.strip('"')


def _with_lf(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def _with_comment(values: dict[str, str], markdown: bytes) -> bytes:
    lines = "".join(f"  {key + ':':<13} {comment_value(value)}\n" for key, value in values.items())
    return f"<!--\nExported from ollama-intern artifact\n{lines}-->\n".encode() + markdown


def _header(content: bytes) -> bytes:
    return match[0] if (match := _HEADER.match(content)) else b""


def _digest(content: bytes) -> str:
    return hashlib.sha256(_with_lf(content)).hexdigest()
