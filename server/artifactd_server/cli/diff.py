"""`artifactd diff`."""

from collections.abc import Iterator, Sequence
from typing import Any

import click
from click import style
from google.protobuf.struct_pb2 import Value

from artifactd.v1.common_pb2 import ArtifactRef
from artifactd.v1.diff_pb2 import DiffArtifactsResponse

from ..formats.definitions.replies import plain
from ..formats.packs.kinds import Kind
from ..text import one_line
from . import params
from .failures import CommandError
from .filters import all_pages, filter_options, has_any
from .help import Command
from .layout import MAX_CELL, dated, dim, heading, inline, leading_key, lines
from .output import warn
from .session import Session, with_session
from .slugs import complete_source, folders_for, named_pack, with_pack

CONTEXT_LINES = 2
_COLOURS = {"-": "red", "+": "green", " ": None}


@click.command(cls=Command, epilog=params.PACK_HELP)
@click.argument("words", nargs=-1, metavar="PACK | [PACK] BEFORE AFTER", shell_complete=complete_source)
@filter_options()
@with_session
async def diff(session: Session, words: Sequence[str], extra_dirs: Sequence[str], **filters: Any) -> None:
    """Compare two packs of one kind.

    BEFORE and AFTER are slugs or JSON paths. With PACK alone, it takes the two newest that pass the filters.
    """
    if len(words) == 1:
        reply = await _two_newest(session, params.pack_kind(words[0]), extra_dirs, filters)
    elif len(words) not in (2, 3):
        raise click.UsageError("Give PACK, or the two packs to compare.")
    elif has_any(filters):
        raise click.UsageError("Filters go with PACK alone. They choose the two packs to compare.")
    else:
        kind = params.pack_kind(words[0]) if len(words) == 3 else None
        before, after = (named_pack(session, [word], kind) for word in words[-2:])
        folders = folders_for([before, after], extra_dirs)

        async def from_(old: ArtifactRef, _: Sequence[str]) -> DiffArtifactsResponse:
            return await with_pack(
                session,
                after,
                extra_dirs,
                lambda new, _: session.client.diff(old, new, extra_artifact_dirs=folders),
            )

        reply = await with_pack(session, before, extra_dirs, from_)
    session.show(reply, _differences)


async def _two_newest(
    session: Session, kind: Kind, extra_dirs: Sequence[str], filters: dict[str, Any]
) -> DiffArtifactsResponse:
    listing = await all_pages(session, kind, limit=2, extra_dirs=extra_dirs, **filters)
    warn(*listing.envelope.warnings)
    if len(listing.artifacts) < 2:
        cause = f"It takes two packs to compare, and {len(listing.artifacts)} passed the filters."
        raise CommandError("ARTIFACT_NOT_FOUND", cause, "`artifactd list` takes the same filters.")
    after, before = listing.artifacts
    return await session.client.diff(before, after, extra_artifact_dirs=extra_dirs)


def _differences(reply: DiffArtifactsResponse) -> Iterator[str]:
    yield from (style(line, fg="red") for line in dated(f"--- {reply.before.slug}", reply.before))
    yield from (style(line, fg="green") for line in dated(f"+++ {reply.after.slug}", reply.after))
    for section in reply.sections:
        yield from heading(one_line(section.name))
        yield from (style(f"  - {_brief_value(value)}", fg="red") for value in section.removed)
        yield from (style(f"  + {_brief_value(value)}", fg="green") for value in section.added)
        for change in section.changed:
            yield from _change(plain(change.before), plain(change.after))
    if not reply.sections:
        yield "No differences."


def _change(before: Any, after: Any) -> Iterator[str]:
    if not (isinstance(before, dict) and isinstance(after, dict)):
        yield from _from_to(f"  {style('~', fg='yellow')}", before, after)
        return
    lead = leading_key(after)
    yield style(f"  ~ {one_line(inline(after[lead])) if lead else ''}", fg="yellow")
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            yield from _from_to(f"      {one_line(key)}:", before.get(key), after.get(key))


def _from_to(label: str, before: Any, after: Any) -> Iterator[str]:
    from difflib import unified_diff

    if isinstance(before, str) and isinstance(after, str) and "\n" in before + after:
        changes = list(unified_diff(lines(before), lines(after), n=CONTEXT_LINES, lineterm=""))
        if changes:  # Otherwise they differ only in how their lines end.
            yield label
            for line in changes[3:]:
                shown = dim("...") if line[0] == "@" else style(f"{line[0]} {line[1:]}", fg=_COLOURS[line[0]])
                yield f"        {shown}"
            return
    old, new = (one_line(inline(side)) or '""' for side in (before, after))
    if len(old) + len(new) < MAX_CELL:
        yield f"{label} {style(old, fg='red')} -> {style(new, fg='green')}"
    else:
        yield from (f"{label} {style(old, fg='red')}", f"      -> {style(new, fg='green')}")


def _brief_value(value: Value) -> str:
    shown = plain(value)
    if isinstance(shown, dict) and "ref" in shown:  # Evidence: its excerpt would bury the rest.
        shown = shown["ref"]
    return one_line(inline(shown))
