"""A few lines of markdown about a pack, for a chat, a handbook or a changelog."""

import re
from collections.abc import Callable, Iterator, Sequence

from artifactd.v1.pack_pb2 import ChangePack, IncidentPack, RepoPack
from artifactd.v1.read_pb2 import ReadArtifactResponse

from ...text import one_line, shortened
from .kinds import kind_numbered

VALUE_LENGTH = 1000
NOTE_LENGTH = 10_000

# Python-Markdown, which MkDocs uses, has no backslash escape for these. Every renderer knows entities.
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {mark: f"&#{ord(mark)};" for mark in ":@~|$="}
_MARKUP = re.compile(
    r"[\\`*\[\]{}#&<>~|$@]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # Within a word, it opens nothing.
    r"|:(?=//)|(?<=www)\."  # Or a bare address would become a link.
    r"|^[-+=:!]",
    re.I,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")


def snippet(read: ReadArtifactResponse) -> str:
    kind = kind_numbered(read.metadata.pack)
    pack = getattr(read.artifact, kind.name)
    blocks = list(_WRITERS[kind.folder](pack))
    if read.metadata.weak:
        blocks.append(
            "**This brief is weak:** it rests on little evidence, so check it before you rely on it."
        )
    blocks.append(f"From the {kind.folder} pack {_text(read.metadata.slug)}.")
    return "\n\n".join(blocks) + "\n"


def _incident(pack: IncidentPack) -> Iterator[str]:
    brief = pack.brief
    yield f"## Incident: {_text(pack.title) or 'untitled'}"
    causes = [
        _noted(one.hypothesis, one.confidence and f"confidence: {one.confidence}")
        for one in brief.root_cause_hypotheses
    ]
    yield from _listed("Possible causes", causes, 3)
    yield from _listed("Affected", [one.surface for one in brief.affected_surfaces], 5)
    yield from _listed("Check next", [_noted(one.check, one.why) for one in brief.next_checks], 5)


def _repo(pack: RepoPack) -> Iterator[str]:
    brief = pack.brief
    yield "## About this repository"
    yield _text(brief.repo_thesis) or "The brief has no thesis."
    yield from _listed("Key parts", [_noted(one.surface, one.why) for one in brief.key_surfaces], 5)
    yield from _listed("Read first", [_noted(one.file, one.why) for one in brief.read_next], 5)
    yield from _listed("To run it", pack.extracted_facts.runtime_hints, 10)


def _change(pack: ChangePack) -> Iterator[str]:
    yield "**Release note (a draft: review it before you publish it)**"
    note = shortened(pack.brief.release_note_draft.strip(), NOTE_LENGTH) or "The brief has no release note."
    yield "\n".join(f"> {_text(line, NOTE_LENGTH)}".rstrip() for line in note.splitlines())


_WRITERS: dict[str, Callable[..., Iterator[str]]] = {"incident": _incident, "repo": _repo, "change": _change}


def _listed(heading: str, entries: Sequence[str], most: int) -> Iterator[str]:
    if entries:
        left_out = f" ({len(entries) - most} more left out)" if len(entries) > most else ""
        yield f"**{heading}**{left_out}"
        yield "\n".join(f"- {_text(entry) or '(blank)'}" for entry in entries[:most])


def _noted(text: str, note: str) -> str:
    return f"{shortened(text, VALUE_LENGTH // 2)} ({note})" if note else text


def _text(value: str, length: int = VALUE_LENGTH) -> str:
    """One line that cannot open a block, a link, an image or HTML."""
    line = one_line(" ".join(shortened(value, length).split()))
    escaped = _MARKUP.sub(lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), line)
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
