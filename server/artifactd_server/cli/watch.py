import asyncio
from collections.abc import Sequence
from contextlib import suppress

import click
import cloup

from artifactd.v1.common_pb2 import PACK_UNSPECIFIED
from artifactd.v1.pack_pb2 import ArtifactMetadata
from artifactd.v1.watch_pb2 import WatchArtifactsRequest, WatchArtifactsResponse

from ..formats.kinds import Kind, kind_numbered
from ..text import one_line
from . import params
from .client import Client, with_client
from .failures import CallFailed
from .layout import MAX_CELL, created
from .output import as_dict, echo, echo_json, warn

RECONNECT_SECONDS = 1
# Our own reasons to come back, and the statuses that a stream gets when a server or a proxy drops it.
_PASSING = {
    "SHUTTING_DOWN",
    "STORAGE_FAILED",
    "OVERLOADED",
    "UNAVAILABLE",
    "CANCELLED",
    "INTERNAL",
    "UNKNOWN",
}


@cloup.command()
@params.pack_argument(required=False)
@cloup.option_group(
    "Options",
    cloup.option("--all", "with_existing", is_flag=True, help="Begin with the packs that are already there."),
    params.extra_dirs,
)
@with_client
async def watch(client: Client, pack: Kind | None, with_existing: bool, extra_dirs: Sequence[str]) -> None:
    """Print new and changed packs as they land.

    It reconnects by itself, and repeats nothing: a pack that was only renamed is not new.
    """
    request = WatchArtifactsRequest(
        pack=pack.number if pack else PACK_UNSPECIFIED, extra_artifact_dirs=extra_dirs
    )
    printer = _Printer(client.as_json, with_existing)
    with suppress(asyncio.CancelledError):  # Ctrl-C is how it is meant to end.
        while True:
            try:
                await client.watch(request, printer.take)
            except CallFailed as failure:
                if failure.code not in _PASSING or not printer.has_synced:
                    raise
                printer.note(f"Reconnecting: {failure.cause}")
            await asyncio.sleep(RECONNECT_SECONDS)


class _Printer:
    def __init__(self, as_json: bool, with_existing: bool) -> None:
        self._as_json = as_json
        self._with_existing = with_existing
        self._digests: set[str] = set()
        self._digests_by_path: dict[str, str] = {}
        self._warned: set[str] = set()
        self._last_note = ""
        self.has_synced = False

    async def take(self, reply: WatchArtifactsResponse) -> None:
        warn(warning for warning in reply.envelope.warnings if warning not in self._warned)
        self._warned.update(reply.envelope.warnings)
        for pack in reply.removed:
            self._digests_by_path.pop(pack.json_path, None)
        for pack in (*reply.added, *reply.changed):
            earlier = self._digests_by_path.get(pack.json_path)
            is_news = pack.json_sha256 != earlier if earlier else pack.json_sha256 not in self._digests
            self._digests_by_path[pack.json_path] = pack.json_sha256
            self._digests.add(pack.json_sha256)
            if is_news and (self.has_synced or self._with_existing):
                self._print("changed" if earlier else "added", pack)
        if reply.synced:
            self.has_synced = True
            self.note("Watching. Press Ctrl-C to stop.")

    def note(self, text: str) -> None:
        if text != self._last_note:
            click.echo(one_line(text), err=True)
        self._last_note = text

    def _print(self, event: str, pack: ArtifactMetadata) -> None:
        if self._as_json:
            echo_json({"event": event, **as_dict(pack)}, indent=None)
        else:
            kind = kind_numbered(pack.pack).name
            echo([one_line(f"{event:7}  {created(pack)}  {kind}  {pack.slug}  {pack.title[:MAX_CELL]}")])
