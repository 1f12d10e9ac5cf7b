"""`artifactd diff`."""

from collections.abc import Iterator, Sequence
from typing import Any

import cloup
from click import style
from google.protobuf.struct_pb2 import Value

from artifactd.v1.diff_pb2 import DiffArtifactsResponse

from ..formats.definitions.replies import plain
from ..formats.packs.kinds import Kind
from ..text import one_line
from . import params
from .layout import MAX_CELL, created, heading, inline, leading_key
from .session import Session, with_session
from .slugs import complete_slug, identify


@cloup.command(epilog=params.PACK_HELP)
@params.pack_argument()
@cloup.argument("before", shell_complete=complete_slug)
@cloup.argument("after", shell_complete=complete_slug)
@cloup.option_group("Options", params.extra_dirs)
@with_session
async def diff(session: Session, pack: Kind, before: str, after: str, extra_dirs: Sequence[str]) -> None:
    """Compare two packs of one kind.

    BEFORE and AFTER are slugs.
    """
    old, new = [await identify(session, pack, slug, extra_dirs) for slug in (before, after)]
    session.show(await session.client.diff(old, new, extra_artifact_dirs=extra_dirs), _differences)


def _differences(reply: DiffArtifactsResponse) -> Iterator[str]:
    yield style(f"--- {one_line(reply.before.slug)}  {created(reply.before)}", fg="red")
    yield style(f"+++ {one_line(reply.after.slug)}  {created(reply.after)}", fg="green")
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
        yield f"  {style('~', fg='yellow')} {_arrow(before, after)}"
        return
    lead = leading_key(after)
    yield style(f"  ~ {one_line(inline(after[lead])) if lead else ''}", fg="yellow")
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            yield f"      {one_line(key)}: {_arrow(before.get(key), after.get(key))}"


def _arrow(before: Any, after: Any) -> str:
    old, new = (one_line(inline(side)) or '""' for side in (before, after))
    gap = " " if len(old) + len(new) < MAX_CELL else "\n      "
    return f"{style(old, fg='red')}{gap}-> {style(new, fg='green')}"


def _brief_value(value: Value) -> str:
    shown = plain(value)
    if isinstance(shown, dict) and "ref" in shown:  # Evidence: its excerpt would bury the rest.
        shown = shown["ref"]
    return one_line(inline(shown))
