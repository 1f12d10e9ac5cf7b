"""`artifactd read`."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import click
import cloup
from click import style

from artifactd.v1.read_pb2 import ReadArtifactResponse

from ..formats.documents.document import SUFFIXES
from ..formats.packs.kinds import LEADING_KEYS, kind_numbered
from ..text import one_line
from . import params
from .layout import created, heading, lines, table
from .output import warn
from .session import Session, with_session
from .slugs import complete_source, identify_source

MAX_EVIDENCE = 20


@cloup.command(epilog=params.PACK_HELP)
@cloup.argument("source", nargs=-1, metavar="[PACK] SLUG | JSON_PATH", shell_complete=complete_source)
@cloup.option_group(
    "Options",
    cloup.option("--markdown", is_flag=True, help="Print the pack's markdown in place of its brief."),
    cloup.option("--snippet", is_flag=True, help="Print a few lines of markdown, to paste elsewhere."),
    params.extra_dirs,
)
@with_session
async def read(
    session: Session, source: Sequence[str], markdown: bool, snippet: bool, extra_dirs: Sequence[str]
) -> None:
    """Show one pack.

    JSON_PATH is a file on the server.
    """
    match source:
        case [path] if "/" in path or path.endswith(SUFFIXES):
            session.grant(params.folders_of(path))
            named = params.by_path(path, extra_dirs)
        case _:
            ref = await identify_source(session, source, extra_dirs)
            named = {"pack": ref.pack, "slug": ref.slug, "extra_artifact_dirs": extra_dirs}
    if markdown and snippet and not session.as_json:
        raise click.UsageError("Give --markdown or --snippet, not both.")
    reply = await session.client.read(**named, include_markdown=markdown, include_snippet=snippet)
    text = reply.markdown or reply.snippet
    if session.as_json or not (markdown or snippet):
        session.show(reply, _brief)
    elif sys.stdout.isatty():
        session.show(reply, lambda _: lines(text))
    else:  # A file or a pipe gets the exact bytes. Escaping is for terminals.
        warn(*reply.envelope.warnings)
        click.echo(reply.raw_markdown or text.encode(), nl=False)


def _brief(reply: ReadArtifactResponse) -> Iterator[str]:
    metadata, kind = reply.metadata, kind_numbered(reply.metadata.pack)
    yield style(one_line(metadata.title), bold=True)
    facts = "  ".join([kind.name, one_line(metadata.slug), created(metadata)])
    yield style(facts, dim=True) + (style("  weak", fg="yellow") if metadata.weak else "")
    pack = getattr(reply.artifact, kind.name)
    yield from _parts(pack.brief)
    for name, prefix in (("triage", "Triage: "), ("extracted_facts", "Facts: ")):
        if hasattr(pack, name):
            yield from _parts(getattr(pack, name), prefix)


def _parts(message: Any, prefix: str = "") -> Iterator[str]:
    for field, value in message.ListFields():
        if field.name in ("weak", "corpus_used"):
            continue
        yield from heading((prefix + field.name.replace("_", " ")).capitalize())
        if field.name == "evidence":
            yield from table([(entry.id, entry.kind, entry.ref) for entry in value[:MAX_EVIDENCE]], "  ")
            if len(value) > MAX_EVIDENCE:
                yield f"  and {len(value) - MAX_EVIDENCE} more: see --json"
        elif field.is_repeated:
            for entry in value:
                yield from _finding(entry)
        else:
            yield from (f"  {line}" for line in lines(str(value)))


def _finding(entry: Any) -> Iterator[str]:
    if isinstance(entry, str):
        yield f"  - {one_line(entry)}"
        return
    evidence = ", ".join(getattr(entry, "evidence_refs", ()))
    notes = "; ".join(filter(None, (getattr(entry, "confidence", ""), evidence)))
    text = one_line(getattr(entry, LEADING_KEYS[entry.DESCRIPTOR.name]))
    yield f"  - {text}" + (style(f" [{one_line(notes)}]", dim=True) if notes else "")
    for key in ("why", "purpose", "command"):
        if detail := getattr(entry, key, ""):
            yield style(f"    {one_line(detail)}", dim=True)
