"""Finding the pack that a person means, and completing its name in a shell."""

import os
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar
from unicodedata import normalize

import click
from click.shell_completion import CompletionItem

from artifactd.client import ArtifactError
from artifactd.v1.common_pb2 import ArtifactRef
from artifactd.v1.pack_pb2 import ArtifactMetadata

from .. import limits
from ..formats.documents.document import SUFFIXES
from ..formats.packs.kinds import Kind, pack_name
from ..text import folded, one_line, quoted
from . import params
from .failures import CommandError
from .filters import all_pages
from .output import note, warn
from .session import Session, take_session
from .terminal import columns

Result = TypeVar("Result")

OFFERED = 5
RECENT = 2000  # A misspelled slug is compared with this many of the newest packs.
LATEST = "latest"
# A shell pastes a completion in as it is, so a slug with any other character is not offered.
_SAFE_IN_A_SHELL = re.compile(r"\w[\w.+-]*")


class Named(NamedTuple):
    """A pack as a person typed it: a slug, with or without its kind, or else a path."""

    kind: Kind | None
    slug: str = ""
    path: str = ""


def named_pack(session: Session, words: Sequence[str], kind: Kind | None = None) -> Named:
    """Parse the words that name a pack. With no server this grants a typed path, so call it first."""
    match words:
        case [path] if "/" in path or (path.endswith(SUFFIXES) and (not kind or os.path.exists(path))):
            session.grant(params.folders_of(path))
            return Named(kind, path=params.absolute(path))
        case [slug] if slug and (kind or slug.lower() not in params.PACK_SPELLINGS):
            return Named(kind, slug)
        case [pack, slug]:
            return Named(params.pack_kind(pack), slug)
    raise click.UsageError("Give a slug, or PACK and a slug, or a file. `artifactd list` shows the slugs.")


async def with_pack(
    session: Session,
    named: Named,
    extra_dirs: Sequence[str],
    use: Callable[[ArtifactRef, Sequence[str]], Awaitable[Result]],
    may_guess: bool = False,
) -> Result:
    """`use` gets the pack and the folders to look in. If the slug is not found, the error offers the nearest.

    With `may_guess`, if exactly one pack's slug contains what was typed, that pack is used. This happens only
    on a terminal and without --json, so a script never gets a guess.
    """
    try:
        return await use(await _identified(session, named, extra_dirs), folders_for([named], extra_dirs))
    except ArtifactError as error:
        if error.reason != "ARTIFACT_NOT_FOUND" or not (near := await _nearest(session, named, extra_dirs)):
            raise
        [first, *others], is_for_a_person = near, columns() and not session.as_json
        if not (may_guess and is_for_a_person and not others and _is_part(named.slug, first)):
            raise _offering(error, near) from None
    note(f"Using {one_line(first.slug)}")
    return await use(ArtifactRef(pack=first.pack, slug=first.slug), extra_dirs)


def folders_for(packs: Sequence[Named], extra_dirs: Sequence[str]) -> list[str]:
    return [*extra_dirs, *(os.path.dirname(one.path) for one in packs if one.path)]


async def _identified(session: Session, named: Named, extra_dirs: Sequence[str]) -> ArtifactRef:
    """The reference to send for a typed pack. If no kind was typed, only one kind may have the slug."""
    kind, slug, path = named
    if path:
        return ArtifactRef(json_path=path)
    if kind and slug != LATEST:
        return ArtifactRef(pack=kind.number, slug=slug)
    similar = await all_pages(session, pack=kind, query=slug, extra_dirs=extra_dirs)
    # A broken file may be the one that was meant.
    warn(*(warning for warning in similar.envelope.warnings if slug == LATEST or slug in warning))
    found = [one for one in similar.artifacts if _is_named(slug, one)]
    if not found and slug == LATEST:
        found = list((await all_pages(session, pack=kind, limit=1, extra_dirs=extra_dirs)).artifacts)
    kinds = sorted({pack_name(one.pack).removesuffix("_pack") for one in found})
    if not kinds:
        cause = "There are no such packs." if slug == LATEST else f"No pack has the slug {quoted(slug)}."
        raise ArtifactError("ARTIFACT_NOT_FOUND", cause)
    if len(kinds) > 1:
        hint = f"Put {' or '.join(kinds)} before it."
        raise CommandError("AMBIGUOUS_IDENTITY", f"Several kinds of pack have the slug {quoted(slug)}.", hint)
    return ArtifactRef(pack=found[0].pack, slug=found[0].slug)


async def _nearest(session: Session, named: Named, extra_dirs: Sequence[str]) -> list[ArtifactMetadata]:
    """The packs whose slugs hold this one or, failing that, look like it. It is empty if the slug exists."""
    from difflib import get_close_matches

    if named.slug in ("", LATEST):
        return []
    listing = partial(all_pages, session, named.kind, extra_dirs=extra_dirs)
    if holding := [one for one in (await listing(query=named.slug)).artifacts if _is_part(named.slug, one)]:
        return [] if any(_is_named(named.slug, one) for one in holding) else holding
    recent = {one.slug: one for one in (await listing(limit=RECENT)).artifacts}
    return [recent[slug] for slug in get_close_matches(named.slug, recent, OFFERED)]


def _offering(error: ArtifactError, near: Sequence[ArtifactMetadata]) -> CommandError:
    more = f", or one of {len(near) - OFFERED} more" if len(near) > OFFERED else ""
    offered = " or ".join(dict.fromkeys(one.slug for one in near[:OFFERED]))
    return CommandError(error.reason, error.cause, f"Did you mean {offered}{more}?")


def _is_named(slug: str, pack: ArtifactMetadata) -> bool:
    return normalize("NFC", pack.slug) == normalize("NFC", slug)


def _is_part(slug: str, pack: ArtifactMetadata) -> bool:
    return folded(slug) in folded(pack.slug)


def complete_slug(context: click.Context, _: click.Parameter, begun: str) -> list[str]:
    return _slugs(context, None, begun)


def complete_source(context: click.Context, parameter: click.Parameter, begun: str) -> list[CompletionItem]:
    """For `PACK SLUG`, or else a file."""
    files = [CompletionItem(begun, type="file")]
    match context.params.get(parameter.name or "") or ():
        case []:
            packs = map(CompletionItem, params.complete_pack(context, parameter, begun))
            return [*packs] or files
        case [pack, *_] if kind := params.PACK_SPELLINGS.get(pack.lower()):
            return list(map(CompletionItem, _slugs(context, kind, begun))) or files
    return files


def _slugs(context: click.Context, kind: Kind | None, begun: str) -> list[str]:
    options = {**context.params, "timeout": 2}
    with suppress(ArtifactError, click.ClickException):
        listing = partial(
            all_pages,
            pack=kind,
            query=begun,
            limit=limits.MAX_PAGE,
            extra_dirs=options.get("extra_dirs") or (),
        )
        slugs = [LATEST, *(one.slug for one in take_session(options).run(listing).artifacts)]
        return [slug for slug in slugs if slug.startswith(begun) and _SAFE_IN_A_SHELL.fullmatch(slug)]
    return []
