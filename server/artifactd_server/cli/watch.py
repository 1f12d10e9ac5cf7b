"""`artifactd watch`."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import aclosing, suppress

import click

from artifactd.client import ArtifactError, Event
from artifactd.v1.pack_pb2 import ArtifactMetadata

from ..formats.packs.kinds import Kind, pack_name
from ..text import one_line, shortened
from . import params
from .help import Command, option, option_group
from .layout import MAX_CELL, created
from .output import as_dict, echo, echo_json, note
from .session import Session, with_session
from .terminal import columns, wrapped


@click.command(cls=Command)
@params.pack_argument(required=False)
@option_group(
    "Options",
    option("--all", "with_existing", is_flag=True, help="Begin with the packs that are already there."),
    params.extra_dirs,
)
@with_session
async def watch(session: Session, pack: Kind | None, with_existing: bool, extra_dirs: Sequence[str]) -> None:
    """Print new and changed packs as they land.

    It reconnects by itself, and repeats nothing: a pack that was only renamed is not new.
    """
    last_note, seen = "", _Seen()

    def on_connection(error: ArtifactError | None) -> None:
        nonlocal last_note
        if (
            text := f"Reconnecting: {error.cause}" if error else "Watching. Press Ctrl-C to stop."
        ) != last_note:
            note(one_line(text))
        last_note = text

    events = session.client.watch(
        pack.name if pack else None, on_connection=on_connection, extra_artifact_dirs=extra_dirs
    )
    with suppress(asyncio.CancelledError):  # Ctrl-C is how it is meant to end.
        async with aclosing(events):
            async for event in events:
                if seen.is_news(event) and (with_existing or not event.is_initial):
                    _print(event.kind, event.metadata, session.as_json)


class _Seen:
    """Tells a new pack from a renamed or copied one, by the digest that each path has or last had."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}
        self._paths = defaultdict[str, set[str]](set)
        self._removed = set[str]()

    def is_news(self, event: Event) -> bool:
        path, digest = event.metadata.json_path, event.metadata.json_sha256
        if event.kind == "removed":
            self._removed.add(path)
            return False
        holders = self._paths[digest]
        is_news = event.kind == "changed" or not holders
        # Update which paths hold each digest: this one has lost its old digest, and a renamed pack has left
        # its old path.
        self._paths[self._digests.get(path, "")].discard(path)
        holders -= holders & self._removed
        holders.add(path)
        self._removed.discard(path)
        self._digests[path] = digest
        return is_news


def _print(event: str, pack: ArtifactMetadata, as_json: bool) -> None:
    if as_json:
        echo_json({"event": event, **as_dict(pack)}, indent=None)
    else:
        title = shortened(pack.title, MAX_CELL) if columns() else pack.title
        row = one_line(f"{event:7}  {created(pack)}  {pack_name(pack.pack)}  {pack.slug}  {title}")
        echo(wrapped(row, columns(), margin=9), may_page=False)
