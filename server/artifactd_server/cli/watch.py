"""`artifactd watch`."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing, suppress

import click
import cloup

from artifactd.client import ArtifactError
from artifactd.v1.pack_pb2 import ArtifactMetadata

from ..formats.packs.kinds import Kind, kind_numbered
from ..text import one_line
from . import params
from .layout import MAX_CELL, created
from .output import as_dict, echo, echo_json
from .session import Session, with_session


@cloup.command()
@params.pack_argument(required=False)
@cloup.option_group(
    "Options",
    cloup.option("--all", "with_existing", is_flag=True, help="Begin with the packs that are already there."),
    params.extra_dirs,
)
@with_session
async def watch(session: Session, pack: Kind | None, with_existing: bool, extra_dirs: Sequence[str]) -> None:
    """Print new and changed packs as they land.

    It reconnects by itself, and repeats nothing: a pack that was only renamed is not new.
    """
    last_note, digests = "", set[str]()

    def note(error: ArtifactError | None) -> None:
        nonlocal last_note
        if (
            text := f"Reconnecting: {error.cause}" if error else "Watching. Press Ctrl-C to stop."
        ) != last_note:
            click.echo(one_line(text), err=True)
        last_note = text

    events = session.client.watch(
        pack.name if pack else None, on_connection=note, extra_artifact_dirs=extra_dirs
    )
    with suppress(asyncio.CancelledError):  # Ctrl-C is how it is meant to end.
        async with aclosing(events):
            async for kind, metadata, is_initial in events:
                is_news = kind == "changed" or (kind == "added" and metadata.json_sha256 not in digests)
                digests.add(metadata.json_sha256)
                if is_news and (with_existing or not is_initial):
                    _print(kind, metadata, session.as_json)


def _print(event: str, pack: ArtifactMetadata, as_json: bool) -> None:
    if as_json:
        echo_json({"event": event, **as_dict(pack)}, indent=None)
    else:
        kind = kind_numbered(pack.pack).name
        echo([one_line(f"{event:7}  {created(pack)}  {kind}  {pack.slug}  {pack.title[:MAX_CELL]}")])
