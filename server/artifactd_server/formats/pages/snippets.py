"""A few lines of markdown about a pack, for a chat, a handbook or a changelog."""

import re
from collections.abc import Iterator

from artifactd.v1.read_pb2 import ReadArtifactResponse

from ...text import shortened
from ..packs.kinds import kind_numbered
from ..packs.sections import Item, Section, sections
from .inert import broken, line, quoted_note
from .page import WEAK, bullet

VALUE_LENGTH = 1000
NOTE_LENGTH = 10_000

# How many entries of each list are shown.
_LISTS = {
    "incident": {"root_cause_hypotheses": 3, "affected_surfaces": 5, "next_checks": 5},
    "repo": {"key_surfaces": 5, "read_next": 5, "runtime_hints": 10},
    "change": {},
}
# Text that needs a joiner in a snippet: `{{`, because a snippet cannot turn a site's templates off as a page
# does, and Slack's mentions and links, which work even in code.
_TRIGGER = re.compile(r"\{(?=\{)|<(?=[@#]|[a-z]+:)", re.I)


def snippet(read: ReadArtifactResponse) -> str:
    return broken(_TRIGGER, "\n\n".join(_blocks(read))) + "\n"


def _blocks(read: ReadArtifactResponse) -> Iterator[str]:
    kind, found = kind_numbered(read.metadata.pack).folder, {one.key: one for one in sections(read)}

    def text(key: str, length: int) -> str:
        return shortened(found[key].text.strip(), length) if key in found else ""

    if kind == "incident":
        yield f"## Incident: {line(shortened(read.metadata.title, VALUE_LENGTH)) or 'untitled'}"
    elif kind == "repo":
        yield "## About this repository"
        yield line(text("repo_thesis", VALUE_LENGTH)) or "The brief has no thesis."
    else:
        yield "**Release note (a draft: review it before you publish it)**"
        yield quoted_note(text("release_note_draft", NOTE_LENGTH) or "The brief has no release note.")
    for key, most in _LISTS[kind].items():
        if key in found:
            yield from _listed(found[key], most)
    if read.metadata.weak:
        yield WEAK
    yield f"From the {kind} pack {line(read.metadata.slug)}."


def _listed(section: Section, most: int) -> Iterator[str]:
    left_out = len(section.items) - most
    yield f"**{section.heading}**" + (f" ({left_out} more left out)" if left_out > 0 else "")
    brief_items = (
        Item(*(shortened(value, VALUE_LENGTH // 2) for value in (item.text, item.detail, item.confidence)))
        for item in section.items[:most]
    )
    yield "\n".join(map(bullet, brief_items))
