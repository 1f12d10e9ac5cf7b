import os
import re
from collections.abc import Sequence

import click
import cloup

from artifactd.v1.common_pb2 import ToolError
from artifactd.v1.inspect_pb2 import InspectArtifactRequest

from .. import limits
from ..errors import Failure
from ..formats.document import SUFFIXES, decode, names_yaml
from ..formats.kinds import SECTIONS
from ..text import quoted
from . import params
from .client import Client, with_client
from .failures import CallFailed
from .outline import outline
from .slugs import complete_source, identify_source

_ORIGIN = re.compile(r"^https?://[^/?#@*]+(?![^/?#])")


@cloup.command(epilog=params.PACK_HELP)
@cloup.argument("source", nargs=-1, metavar="FILE | URL | [PACK] SLUG", shell_complete=complete_source)
@cloup.option_group(
    "Options",
    cloup.option("--on-server", is_flag=True, help="FILE is on the server: send its path, not its content."),
    cloup.option("--registry", metavar="URL", help="Take the argument as a name in this registry."),
    cloup.option("--edition", metavar="KEY", help="With --registry. [default: the current one]"),
    cloup.option("--artifact-version", metavar="VERSION", help="With --registry. [default: the latest]"),
    cloup.option(
        "--bundle-item", metavar="KEY", help="Outline this inline member of a bundle; a/b if nested."
    ),
    cloup.option("--yaml", "is_yaml", is_flag=True, help="Read FILE as YAML, whatever its name ends in."),
    cloup.option(
        "--section", "sections", type=click.Choice(list(SECTIONS)), multiple=True, help="Repeatable."
    ),
    cloup.option(
        "--max-items",
        type=click.IntRange(1, limits.MAX_ITEMS),
        help=f"Entries in a section. [default: {limits.MAX_ITEMS}; with --json, {limits.DEFAULT_ITEMS}]",
    ),
    params.extra_dirs,
    cloup.option(
        "--allow-origin",
        "origins",
        metavar="URL",
        multiple=True,
        help="With no server: also follow redirects here.",
    ),
    cloup.option(
        "--origin-headers", metavar="FILE", type=params.Path(), help="With no server: as for `serve`."
    ),
)
@with_client
async def inspect(
    client: Client,
    source: Sequence[str],
    on_server: bool,
    registry: str | None,
    edition: str | None,
    artifact_version: str | None,
    bundle_item: str | None,
    is_yaml: bool,
    sections: Sequence[str],
    max_items: int | None,
    extra_dirs: Sequence[str],
    origins: Sequence[str],
    origin_headers: str | None,
) -> None:
    """Outline a definition or a pack.

    FILE is local JSON or YAML, or - for standard input. A server, if there is one, fetches a URL.
    """
    if (edition or artifact_version) and not registry:
        raise click.UsageError("--edition and --artifact-version go with --registry.")
    if (origins or origin_headers) and not client.own_store:
        raise click.UsageError("--allow-origin and --origin-headers go with --no-server.")
    request = InspectArtifactRequest(
        sections=[SECTIONS[name] for name in sections],
        max_items=max_items or (None if client.as_json else limits.MAX_ITEMS),
        bundle_item=bundle_item or "",
    )
    match source:
        case [name] if registry:
            request.registry.registry_url, request.registry.artifact_name = registry, name
            request.registry.edition, request.registry.version = edition or "", artifact_version or ""
        case _ if registry:
            raise click.UsageError("Give one name with --registry.")
        case [url] if url.startswith(("http://", "https://")):
            request.url = url
        case [path] if on_server:
            client.grant(params.folders_of(path))
            request.MergeFrom(InspectArtifactRequest(**params.by_path(path, extra_dirs)))
        case [path] if _is_file(path):
            room = limits.FILE_BYTES if client.own_store else limits.REQUEST_BYTES - limits.KIB
            text = _local_text(path, room)
            setattr(request, "artifact_yaml" if is_yaml or names_yaml(path) else "artifact_json", text)
        case _:
            stored = await identify_source(client, source, extra_dirs)
            request.MergeFrom(InspectArtifactRequest(stored=stored, extra_artifact_dirs=extra_dirs))
    if is_yaml and not request.HasField("artifact_yaml"):
        raise click.UsageError("--yaml goes with a local FILE. Anything else is YAML only by its name.")
    if typed_url := request.url or registry:
        client.grant(origins=[*origins, *_ORIGIN.findall(typed_url)], headers=origin_headers)
    reply = await client.call("InspectArtifact", request)
    if reply.HasField("error"):
        raise _load_failure(reply.error, request, source[0])
    client.show(reply, outline)


def _load_failure(error: ToolError, request: InspectArtifactRequest, typed: str) -> CallFailed:
    source, cause, hint = request.WhichOneof("source"), error.message.removesuffix(error.hint), error.hint
    if source in ("artifact_json", "artifact_yaml"):
        cause = cause.replace(f'"{source}"', quoted(typed), 1)
    if source == "artifact_json" and error.code == "MALFORMED_ARTIFACT" and not typed.endswith(".json"):
        hint += " If it is YAML, pass --yaml."
    details = {"retryable": True} if error.retryable else {}
    return CallFailed(
        error.code, cause, hint, details, keep_hint=source != "stored" or bool(request.bundle_item)
    )


def _is_file(word: str) -> bool:
    """Rather than a slug."""
    return word == "-" or "/" in word or word.endswith(SUFFIXES) or os.path.isfile(word)


def _local_text(path: str, room: int) -> str:
    try:
        with click.open_file(os.path.expanduser(path), "rb") as file:
            content: bytes = file.read(room + 1)
        if len(content) <= room:
            return decode(content, path)
    except OSError as error:
        cause = f"Cannot read {quoted(path)}: {error.strerror}."
        hint = "For a file on the server, use --on-server."
        raise CallFailed("ARTIFACT_NOT_FOUND", cause, hint, keep_hint=True) from None
    except Failure as failure:
        raise CallFailed.of(failure) from None
    cause = f"{quoted(path)} is over the limit of {room / limits.MIB:.0f} MiB."
    hint = f"Up to {limits.FILE_BYTES // limits.MIB} MiB, use --no-server or --on-server."
    raise CallFailed("TOO_LARGE", cause, hint)
