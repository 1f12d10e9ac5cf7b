"""The client commands: from arguments to requests."""

import json
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import click
import cloup

from artifactd.v1.common_pb2 import ArtifactRef
from artifactd.v1.diff_pb2 import DiffArtifactsRequest
from artifactd.v1.export_pb2 import ExportToPathRequest
from artifactd.v1.inspect_pb2 import InspectArtifactRequest, RegistrySource, Section
from artifactd.v1.list_pb2 import ListArtifactsRequest
from artifactd.v1.read_pb2 import ReadArtifactRequest

from .. import limits
from ..text import one_line, quoted
from . import render
from .client import CallFailed, Client, with_client

_PACKS = {name: number for number, name in render.PACK_NAMES.items()}
_PACK = click.Choice(list(_PACKS))
_SECTIONS = {name.removeprefix("SECTION_").lower(): number for name, number in Section.items() if number}


def _time(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text!r} is not a date or time like 2026-11-03 or 2026-11-03T09:15+01:00."
        ) from None


def _absolute(_context: click.Context, _parameter: click.Parameter, paths: Sequence[str]) -> list[str]:
    return [os.path.abspath(path) for path in paths]


_extra_dirs = cloup.option(
    "--extra-dir",
    "extra_dirs",
    metavar="DIR",
    multiple=True,
    callback=_absolute,
    help="Also look in this folder on the server. Repeatable.",
)


def _ref(pack: str, slug: str) -> ArtifactRef:
    return ArtifactRef(pack=_PACKS[_PACK(pack)], slug=slug)


def _by_path(path: str, extra_dirs: list[str]) -> dict[str, Any]:
    path = os.path.abspath(path)
    return {"json_path": path, "extra_artifact_dirs": [*extra_dirs, os.path.dirname(path)]}


@cloup.command()
@cloup.argument("source", nargs=-1, metavar="PACK SLUG | JSON_PATH")
@cloup.option_group(
    "Options",
    cloup.option("--markdown", is_flag=True, help="Print the pack's markdown in place of its brief."),
    _extra_dirs,
)
@with_client
def read(client: Client, source: Sequence[str], markdown: bool, extra_dirs: list[str]) -> None:
    """Show one pack.

    PACK is incident_pack, repo_pack or change_pack. JSON_PATH is a file on the server.
    """
    match source:
        case [pack, slug]:
            request = ReadArtifactRequest(
                pack=_ref(pack, slug).pack, slug=slug, extra_artifact_dirs=extra_dirs
            )
        case [path] if path not in _PACKS:
            request = ReadArtifactRequest(**_by_path(path, extra_dirs))
        case _:
            raise click.UsageError("Give PACK SLUG, or one JSON_PATH. `artifactd list` shows the slugs.")
    request.include_markdown = markdown
    client.show(client.call("ReadArtifact", request), render.markdown if markdown else render.brief)


@cloup.command()
@cloup.argument("pack", type=_PACK, metavar="PACK")
@cloup.argument("slug")
@cloup.argument("target")
@cloup.option_group(
    "Options",
    cloup.option("--overwrite", is_flag=True, help="Replace TARGET if it exists."),
    cloup.option(
        "--skip-identical", is_flag=True, help="Succeed, printing nothing, if TARGET already is this export."
    ),
    cloup.option(
        "--allowed-root",
        "allowed_roots",
        metavar="DIR",
        multiple=True,
        callback=_absolute,
        help="Write only under DIR. Repeatable. [default: TARGET's folder]",
    ),
    _extra_dirs,
)
@with_client
def export(
    client: Client,
    pack: str,
    slug: str,
    target: str,
    overwrite: bool,
    skip_identical: bool,
    allowed_roots: list[str],
    extra_dirs: list[str],
) -> None:
    """Write a pack's markdown to a file.

    PACK is incident_pack, repo_pack or change_pack. TARGET is a .md file on the server, under one
    of its --export-root folders.
    """
    target = os.path.abspath(target)
    request = ExportToPathRequest(
        pack=_PACKS[pack],
        slug=slug,
        target_path=target,
        allowed_roots=allowed_roots or [os.path.dirname(target)],
        overwrite=overwrite,
        extra_artifact_dirs=extra_dirs,
    )
    try:
        client.show(client.call("ExportToPath", request), render.export)
    except CallFailed as failure:
        if not (skip_identical and failure.same_content):
            raise


@cloup.command()
@cloup.argument("source", nargs=-1, metavar="FILE | URL | PACK SLUG")
@cloup.option_group(
    "Options",
    cloup.option("--on-server", is_flag=True, help="FILE is on the server: send its path, not its content."),
    cloup.option("--registry", metavar="URL", help="Take the argument as a name in this Paradoc registry."),
    cloup.option(
        "--section", "sections", type=click.Choice(list(_SECTIONS)), multiple=True, help="Repeatable."
    ),
    cloup.option(
        "--max-items", type=click.IntRange(1, 500), default=100, help="The most entries in a section."
    ),
    _extra_dirs,
)
@with_client
def inspect(
    client: Client,
    source: Sequence[str],
    on_server: bool,
    registry: str | None,
    sections: Sequence[str],
    max_items: int,
    extra_dirs: list[str],
) -> None:
    """Outline a Paradoc definition or a pack.

    FILE is a local file, or - for standard input. The server fetches a URL.
    """
    request = InspectArtifactRequest(sections=[_SECTIONS[name] for name in sections], max_items=max_items)
    match source:
        case [name] if registry:
            request.registry.CopyFrom(RegistrySource(registry_url=registry, artifact_name=name))
        case [pack, slug] if not registry:
            request.MergeFrom(InspectArtifactRequest(stored=_ref(pack, slug), extra_artifact_dirs=extra_dirs))
        case [url] if url.startswith(("http://", "https://")):
            request.url = url
        case [path] if on_server:
            request.MergeFrom(InspectArtifactRequest(**_by_path(path, extra_dirs)))
        case [path]:
            request.artifact_json = _local_json(path)
        case _:
            raise click.UsageError("Give a FILE, a URL, PACK SLUG, or a name with --registry.")
    reply = client.call("InspectArtifact", request)
    client.show(reply, render.outline)
    if reply.HasField("error"):
        message = reply.error.message.replace('"artifact_json"', quoted(source[0]))
        raise CallFailed(reply.error.code, message, reply.error.hint)


def _local_json(path: str) -> str:
    room = limits.REQUEST_BYTES - 1024
    try:
        with click.open_file(path, "rb") as file:
            content: bytes = file.read(room + 1)
        if len(content) <= room:
            return content.decode(json.detect_encoding(content))
        problem = "it is over the 8 MiB that a request holds. Put it on the server and use --on-server"
    except OSError as error:
        problem = f"{error.strerror}. For a file on the server, use --on-server"
    except UnicodeDecodeError as error:
        problem = f"byte {error.start} is not valid {error.encoding.upper()}. Save it as UTF-8"
    raise click.ClickException(one_line(f"Cannot send {quoted(path)}: {problem}."))


@cloup.command("list")
@cloup.argument("pack", type=_PACK, required=False, metavar="[PACK]")
@cloup.option_group(
    "Filters",
    cloup.option(
        "--query", "-q", default="", show_default=False, help="Text in the slug or title, in any case."
    ),
    cloup.option(
        "--after",
        metavar="TIME",
        type=_time,
        help="Made at or after this ISO date or time (UTC unless it says).",
    ),
    cloup.option(
        "--before",
        metavar="TIME",
        type=_time,
        help="Made at or before this time. A date alone is its first instant.",
    ),
    cloup.option("--weak/--strong", default=None, help="Only thin briefs, or only the others."),
    cloup.option("--limit", type=click.IntRange(1), help="Stop after this many. [default: all]"),
)
@cloup.option_group(
    "Options",
    _extra_dirs,
)
@with_client
def list_(
    client: Client,
    pack: str | None,
    query: str,
    after: datetime | None,
    before: datetime | None,
    weak: bool | None,
    limit: int | None,
    extra_dirs: list[str],
) -> None:
    """List packs, newest first.

    PACK is incident_pack, repo_pack or change_pack.
    """
    request = ListArtifactsRequest(query=query, weak=weak, extra_artifact_dirs=extra_dirs)
    if pack:
        request.pack = _PACKS[pack]
    if after:
        request.created_after.FromDatetime(after)
    if before:
        request.created_before.FromDatetime(before)
    request.page_size = min(limit or 500, 500)
    listing = client.call("ListArtifacts", request)
    while listing.next_page_token and len(listing.artifacts) != limit:
        request.page_token = listing.next_page_token
        request.page_size = min(limit - len(listing.artifacts), 500) if limit else 500
        page = client.call("ListArtifacts", request)
        listing.artifacts.extend(page.artifacts)
        listing.next_page_token = page.next_page_token
        listing.envelope.warnings.extend(set(page.envelope.warnings).difference(listing.envelope.warnings))
    client.show(listing, render.listing)


@cloup.command()
@cloup.argument("pack", type=_PACK, metavar="PACK")
@cloup.argument("before")
@cloup.argument("after")
@cloup.option_group(
    "Options",
    _extra_dirs,
)
@with_client
def diff(client: Client, pack: str, before: str, after: str, extra_dirs: list[str]) -> None:
    """Compare two packs of one kind.

    PACK is incident_pack, repo_pack or change_pack. BEFORE and AFTER are slugs.
    """
    request = DiffArtifactsRequest(
        before=_ref(pack, before), after=_ref(pack, after), extra_artifact_dirs=extra_dirs
    )
    client.show(client.call("DiffArtifacts", request), render.diff)
