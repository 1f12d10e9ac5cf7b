"""The `artifactd` command, and the commands under it."""

from collections import Counter
from typing import Any

import click

from .. import __version__
from .diff import diff
from .export import export
from .inspect import inspect
from .listing import list_, similar
from .mcp import mcp
from .read import read
from .serve import serve
from .sync import sync
from .watch import watch


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(self, context: click.Context, words: list[str]) -> Any:
        """Refuse a repeated flag that takes one value. click would silently keep only the last."""
        name, command, rest = super().resolve_command(context, words)
        if command and not context.resilient_parsing:
            trial = click.Context(command, context, name, resilient_parsing=True)
            for flag, count in Counter(command.make_parser(trial).parse_args(list(rest))[2]).items():
                if count > 1 and isinstance(flag, click.Option) and _has_one_value(flag):
                    flags = " or ".join([max(flag.opts, key=len), *flag.secondary_opts])
                    raise click.UsageError(f"Give {flags} only once.", trial)
        return name, command, rest


def _has_one_value(option: click.Option) -> bool:
    return bool(option.secondary_opts) or not (option.multiple or option.is_flag)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, message="artifactd %(version)s")
def main() -> None:
    """Find, read, export and inspect the artifacts that AI tools leave on disk.

    For completion in bash: eval "$(_ARTIFACTD_COMPLETE=bash_source artifactd)"
    """


for command in (serve, mcp, list_, similar, watch, read, inspect, diff, export, sync):
    main.add_command(command)
