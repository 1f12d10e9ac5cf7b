"""`artifactd inspect`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from artifactd.client import ArtifactError
from artifactd.v1.inspect_pb2 import RegistrySource

from .. import limits
from ..errors import LOAD_FAILURES
from ..formats.documents.document import SUFFIXES, decode, names_yaml
from ..formats.packs.kinds import SECTIONS
from ..text import quoted
from . import params
from .failures import CommandError
from .help import Command, option, option_group
from .outline import outline, registry_rows
from .session import Session, with_session
from .slugs import complete_source, named_pack, with_pack

_ORIGIN = re.compile(r"^https?://[^/?#@*]+(?![^/?#])")


@click.command(cls=Command, epilog=params.PACK_HELP)
@click.argument("source", nargs=-1, metavar="FILE | URL | [PACK] SLUG", shell_complete=complete_source)
@option_group(
    "Options",
    option("--on-server", is_flag=True, help="FILE is on the server: send its path, not its content."),
    option(
        "--registry", metavar="URL", help="Take the argument as a name in this registry. With none, list it."
    ),
    option("--edition", metavar="KEY", help="With --registry. [default: the current one]"),
    option("--artifact-version", metavar="VERSION", help="With --registry. [default: the latest]"),
    option("--bundle-item", metavar="KEY", help="Outline this inline member of a bundle; a/b if nested."),
    option("--yaml", "is_yaml", is_flag=True, help="Read FILE as YAML, whatever its name ends in."),
    option("--section", "sections", type=click.Choice(list(SECTIONS)), multiple=True, help="Repeatable."),
    option(
        "--max-items",
        type=click.IntRange(1, limits.MAX_ITEMS),
        help=f"Entries in a section. [default: {limits.MAX_ITEMS}; with --json, {limits.DEFAULT_ITEMS}]",
    ),
    params.extra_dirs,
    option(
        "--allow-origin",
        "origins",
        metavar="URL",
        multiple=True,
        help="With no server: also follow redirects here.",
    ),
    option("--origin-headers", metavar="FILE", type=params.Path(), help="With no server: as for `serve`."),
)
@with_session
async def inspect(
    session: Session,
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
    if (origins or origin_headers) and not session.own_grants:
        raise click.UsageError("--allow-origin and --origin-headers go with --no-server.")
    if registry:
        session.grant(origins=[*origins, *_ORIGIN.findall(registry)], headers=origin_headers)
    named: dict[str, Any]
    match source:
        case [] if registry:
            if edition or artifact_version or bundle_item or sections or max_items or is_yaml:
                raise click.UsageError("Give the name of an item. To list the registry, drop the options.")
            with _in_typed_terms("registry", registry):
                session.show(await session.client.list_registry(registry), registry_rows)
            return
        case [name] if registry:
            release = RegistrySource(
                registry_url=registry,
                artifact_name=name,
                edition=edition or "",
                version=artifact_version or "",
            )
            named = {"registry": release}
        case _ if registry:
            raise click.UsageError("Give one name with --registry.")
        case [url] if url.startswith(("http://", "https://")):
            session.grant(origins=[*origins, *_ORIGIN.findall(url)], headers=origin_headers)
            named = {"url": url}
        case [path] if on_server:
            session.grant(params.folders_of(path))
            named = params.by_path(path, extra_dirs)
        case [path] if _is_file(path):
            room = limits.FILE_BYTES if session.own_grants else limits.REQUEST_BYTES - limits.KIB
            named = {
                "artifact_yaml" if is_yaml or names_yaml(path) else "artifact_json": _local_text(path, room)
            }
        case _:
            named = {}
    if is_yaml and "artifact_yaml" not in named:
        raise click.UsageError("--yaml goes with a local FILE. Anything else is YAML only by its name.")
    ask = partial(
        session.client.inspect,
        sections=[SECTIONS[name] for name in sections],
        max_items=max_items or (None if session.as_json else limits.MAX_ITEMS),
        bundle_item=bundle_item or "",
    )
    if named:
        with _in_typed_terms(next(iter(named)), source[0]):
            reply = await ask(**named)
    elif bundle_item or on_server:
        raise click.UsageError("--bundle-item and --on-server go with a definition, not with a pack's slug.")
    else:
        reply = await with_pack(
            session,
            named_pack(session, source),
            extra_dirs,
            lambda ref, folders: ask(stored=ref, extra_artifact_dirs=folders),
            may_guess=True,
        )
    session.show(reply, outline)


@contextmanager
def _in_typed_terms(field: str, typed: str) -> Iterator[None]:
    """Keep the service's hint for a load error, but call a local file by the name that was typed.

    The service knows such a file only by the request field that held its text.
    """
    try:
        yield
    except ArtifactError as error:
        if error.reason not in LOAD_FAILURES:
            raise
        cause, hint = error.cause, error.hint
        if field in ("artifact_json", "artifact_yaml"):
            cause = cause.replace(f'"{field}"', quoted(typed), 1)
        if field == "artifact_json" and error.reason == "MALFORMED_ARTIFACT" and not typed.endswith(".json"):
            hint += " If it is YAML, pass --yaml."
        raise CommandError(error.reason, cause, hint, details=error.details) from None


def _is_file(word: str) -> bool:
    """Whether a word names a file rather than a slug."""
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
        raise CommandError("ARTIFACT_NOT_FOUND", cause, hint) from None
    cause = f"{quoted(path)} is over the limit of {room / limits.MIB:.0f} MiB."
    hint = f"Up to {limits.FILE_BYTES // limits.MIB} MiB, use --no-server or --on-server."
    raise CommandError("TOO_LARGE", cause, hint)
