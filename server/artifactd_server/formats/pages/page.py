"""A pack as a page for a docs site, and the index of a folder of such pages."""

from collections.abc import Iterable, Iterator
from itertools import chain
from urllib.parse import quote

from artifactd.v1.brief_pb2 import Evidence
from artifactd.v1.pack_pb2 import ArtifactMetadata
from artifactd.v1.read_pb2 import ReadArtifactResponse

from ...text import shortened
from ..packs.kinds import Kind, kind_numbered
from ..packs.sections import Item, Section, pack_in, sections
from .inert import JOINER, LONGEST_PROSE, code, fenced, for_javascript, line, paragraphs, quoted_note

# Raise it with any change to what a page looks like, so that `sync` writes unedited pages again.
PAGE_FORMAT = 1
TITLE_LENGTH = 200

WEAK = "**This brief is weak:** it rests on little evidence, so check it before you rely on it."
_JOINER_NOTE = (
    "Some code on this page holds the invisible character U+2060, so that a site generator does not act on "
    "it. Remove it from anything that you copy."
)
# Jekyll runs templates even in code, unless they are between these two lines. Other generators read the lines
# as unused link definitions, and show nothing.
_RAW, _END_RAW = "[raw{% raw %}]: #", "[endraw{% endraw %}]: #"


def page(read: ReadArtifactResponse) -> str:
    return _document(_blocks(read))


def index_title(kind: Kind) -> str:
    return f"{kind.folder.capitalize()} briefs"


def index(kind: Kind, packs: Iterable[ArtifactMetadata]) -> str:
    """Links to the pages beside it."""
    entries = []
    for pack in sorted(packs, key=_newest_first):
        # Not every dialect sees that a bracket in code does not end a link.
        title = shortened(pack.title.strip() or pack.slug, TITLE_LENGTH).replace("[", "(").replace("]", ")")
        notes = _created(pack) + (", weak" if pack.weak else "")
        entries.append(f"- [{line(title)}]({quote(pack.slug)}.md) ({notes})")
    return _document([f"# {index_title(kind)}", "\n".join(entries) or "There are none."])


def bullet(item: Item) -> str:
    notes = []
    if confidence := line(item.confidence):
        notes.append(f"confidence: {confidence}")
    if evidence := line(", ".join(item.evidence_ids)):
        notes.append(f"evidence: {evidence}")
    text = " — ".join(filter(None, (line(item.text), line(item.detail)))) or "(blank)"
    return f"- {text} ({'; '.join(notes)})" if notes else f"- {text}"


def _document(blocks: Iterable[str]) -> str:
    text = "\n\n".join(filter(None, blocks))
    if JOINER in text:
        text += f"\n\n{_JOINER_NOTE}"
    return f"{_RAW}\n\n{text}\n\n{_END_RAW}\n" if "{{" in text else f"{text}\n"


def _blocks(read: ReadArtifactResponse) -> Iterator[str]:
    metadata, pack = read.metadata, pack_in(read)
    yield f"# {for_javascript(line(metadata.title) or line(metadata.slug) or 'Untitled')}"
    kind = kind_numbered(metadata.pack).folder.capitalize()
    yield f"{kind} brief, written by a model · {_created(metadata)}"
    if metadata.weak:
        yield f"> {WEAK}"
    for section in sections(read):
        yield f"## {section.heading}"
        yield _body(section)
    if pack.brief.evidence:
        yield "## Evidence"
        yield from chain.from_iterable(map(_evidence, pack.brief.evidence))
    if unrecognized := sorted(read.artifact.unrecognized.items()):
        yield "## Other values in the pack"
        yield "\n".join(f"- At {code(pointer)}: {code(value)}" for pointer, value in unrecognized)
    yield "## Sources"
    sources = [f"- Pack: {code(metadata.slug)}", *(f"- File: {code(one)}" for one in pack.input.source_paths)]
    if metadata.HasField("corpus_used"):
        sources.append(f"- Corpus: {code(metadata.corpus_used.name)}")
    yield "\n".join(map(str.rstrip, sources))


def _body(section: Section) -> str:
    if len(section.text) > LONGEST_PROSE:
        return fenced(section.text)
    if section.key == "release_note_draft":
        return quoted_note(section.text)
    if section.key in ("errors", "warnings"):
        return fenced("\n".join(item.text for item in section.items))
    if section.key == "scripts":
        commands = (" — ".join(filter(None, map(code, item[:2]))) or "(blank)" for item in section.items)
        return "\n".join(f"- {command}" for command in commands)
    return paragraphs(section.text) or "\n".join(map(bullet, section.items))


def _evidence(entry: Evidence) -> Iterator[str]:
    yield f"### {' · '.join(filter(None, (line(entry.id), line(entry.kind), code(entry.ref)))) or '(blank)'}"
    score = f"Score: {line(f'{entry.score:g}')}" if entry.HasField("score") else ""
    yield " — ".join(filter(None, (score, line(entry.why_matched))))
    yield fenced(entry.excerpt, "diff" if entry.kind == "diff" else "text")


def _newest_first(pack: ArtifactMetadata) -> tuple[bool, int]:
    return not pack.HasField("created_at"), -pack.created_at.ToNanoseconds()


def _created(metadata: ArtifactMetadata) -> str:
    if not metadata.HasField("created_at"):
        return "undated"
    return f"{metadata.created_at.ToDatetime():%Y-%m-%d %H:%M} UTC"
