"""Finding the pack that a person means, and completing its name in a shell."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from unicodedata import normalize

import click
from click.shell_completion import CompletionItem

from artifactd.client import ArtifactError
from artifactd.v1.common_pb2 import ArtifactRef

from .. import limits
from ..formats.packs.kinds import Kind, kind_numbered
from ..text import quoted
from . import params
from .failures import CommandError
from .listing import all_pages
from .output import warn
from .session import Session, take_session

LATEST = "latest"
# A shell pastes a completion in as it is, so a slug with any other character is not offered.
_SAFE_IN_A_SHELL = re.compile(r"\w[\w.+-]*")


async def identify(session: Session, kind: Kind | None, slug: str, extra_dirs: Sequence[str]) -> ArtifactRef:
    """With no `kind`, the slug must belong to one kind alone."""
    if kind and slug != LATEST:
        return ArtifactRef(pack=kind.number, slug=slug)
    similar = await all_pages(session, pack=kind, query=slug, extra_dirs=extra_dirs)
    # A broken file may be the one that was meant.
    warn(*(warning for warning in similar.envelope.warnings if slug == LATEST or slug in warning))
    found = [one for one in similar.artifacts if normalize("NFC", one.slug) == normalize("NFC", slug)]
    if not found and slug == LATEST:
        found = list((await all_pages(session, pack=kind, limit=1, extra_dirs=extra_dirs)).artifacts)
    kinds = sorted({kind_numbered(one.pack).folder for one in found})
    if not kinds:
        cause = "There are no such packs." if slug == LATEST else f"No pack has the slug {quoted(slug)}."
        raise ArtifactError("ARTIFACT_NOT_FOUND", cause)
    if len(kinds) > 1:
        hint = f"Put {' or '.join(kinds)} before it."
        raise CommandError("AMBIGUOUS_IDENTITY", f"Several kinds of pack have the slug {quoted(slug)}.", hint)
    return ArtifactRef(pack=found[0].pack, slug=found[0].slug)


async def identify_source(session: Session, source: Sequence[str], extra_dirs: Sequence[str]) -> ArtifactRef:
    match source:
        case [pack, slug]:
            return await identify(session, params.pack_kind(pack), slug, extra_dirs)
        case [slug] if slug and slug.lower() not in params.PACK_SPELLINGS:
            return await identify(session, None, slug, extra_dirs)
    raise click.UsageError("Give a slug, or PACK and a slug, or a file. `artifactd list` shows the slugs.")


def complete_slug(context: click.Context, _: click.Parameter, begun: str) -> list[str]:
    return _slugs(context, context.params.get("pack"), begun)


def complete_source(context: click.Context, parameter: click.Parameter, begun: str) -> list[CompletionItem]:
    """For `PACK SLUG`, or else a file."""
    match context.params.get("source") or ():
        case []:
            packs = map(CompletionItem, params.complete_pack(context, parameter, begun))
            return [*packs] or [CompletionItem(begun, type="file")]
        case [pack] if kind := params.PACK_SPELLINGS.get(pack.lower()):
            return list(map(CompletionItem, _slugs(context, kind, begun)))
    return []


def _slugs(context: click.Context, kind: Kind | None, begun: str) -> list[str]:
    options = {**context.params, "timeout": 2}
    with suppress(ArtifactError, click.ClickException):
        listing = partial(
            all_pages, pack=kind, query=begun, limit=limits.MAX_PAGE, extra_dirs=options["extra_dirs"] or ()
        )
        slugs = [LATEST, *(one.slug for one in take_session(options).run(listing).artifacts)]
        return [slug for slug in slugs if slug.startswith(begun) and _SAFE_IN_A_SHELL.fullmatch(slug)]
    return []
