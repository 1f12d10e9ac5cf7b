"""Arguments as people type them."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import click
from click.shell_completion import CompletionItem

from ..addresses import unix_path
from ..formats.packs.kinds import KINDS, Kind
from .help import Function, option

_SHORT_NAMES = [kind.folder for kind in KINDS.values()]
PACK_SPELLINGS = {
    name: kind for kind in KINDS.values() for name in (kind.folder, kind.name, f"pack_{kind.folder}")
}
PACK_HELP = f"PACK is one of {', '.join(_SHORT_NAMES)}. The slug `latest` means the newest."


class Text(click.types.StringParamType):
    """Text that may not be empty: `--read-root "$UNSET"` must not grant the working directory."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value or self.fail("It is empty.", param, ctx)

    def split_envvar_value(self, rv: str) -> Sequence[str]:
        return [part.strip() for part in rv.split(",") if part.strip()]


class Path(Text):
    """A path, made absolute and with `~` expanded."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return absolute(super().convert(value, param, ctx))

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type="file")]

    def split_envvar_value(self, rv: str) -> Sequence[str]:
        parts = super().split_envvar_value(rv)
        # Read as two, "/srv/Acme, Inc/docs" would grant /srv/Acme.
        for part in map(os.path.expanduser, parts[1:]):
            if not os.path.isabs(part) and not os.path.exists(part):
                raise click.UsageError(
                    f"A variable has {rv!r}, and there is no folder {part!r}. "
                    "A comma separates paths there: give a path that holds one as a flag."
                )
        return parts


class Address(Text):
    """HOST:PORT or unix:PATH, with a leading `~` in the path expanded."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = unix_path(super().convert(value, param, ctx))
        return f"unix:{absolute(path)}" if path and path.startswith("~") else value


def absolute(path: str) -> str:
    try:
        return "/" + os.path.abspath(os.path.expanduser(path)).lstrip("/")
    except FileNotFoundError:
        raise click.UsageError("The working directory has been deleted. Change to another.") from None


def pack_kind(text: str) -> Kind:
    if kind := PACK_SPELLINGS.get(text.lower()):
        return kind
    raise click.BadParameter(f"{text!r} is none of {', '.join(_SHORT_NAMES)}.", param_hint="PACK")


def complete_pack(_context: click.Context, _parameter: click.Parameter, begun: str) -> list[str]:
    return [name for name in _SHORT_NAMES if name.startswith(begun)]


def pack_argument(required: bool = True) -> Callable[[Function], Function]:
    metavar = "PACK" if required else "[PACK]"
    return click.argument(
        "pack", type=pack_kind, required=required, metavar=metavar, shell_complete=complete_pack
    )


extra_dirs = option(
    "--extra-dir",
    "extra_dirs",
    metavar="DIR",
    type=Path(),
    multiple=True,
    help="Also look in this folder. Repeatable.",
)


def by_path(path: str, extra_dirs: Sequence[str]) -> dict[str, Any]:
    """The fields that name a file in a request."""
    path = absolute(path)
    return {"json_path": path, "extra_artifact_dirs": [*extra_dirs, os.path.dirname(path)]}


def folders_of(path: str) -> list[str]:
    """The folder that a typed file is in and, if it is a link, the one that it leads to."""
    return [os.path.dirname(one) for one in (absolute(path), os.path.realpath(absolute(path)))]
