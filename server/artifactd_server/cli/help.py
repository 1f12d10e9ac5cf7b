"""Commands whose `--help` lists the options under headings.

The library cloup does this too, but importing it takes 20 ms and 2 MiB, which every command and server would
pay.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])
Option = Callable[[str], Callable[[Any], Any]]  # Given a heading, it is one of click's decorators.


class Command(click.Command):
    """A command that groups its options in its help."""

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict[str, list[tuple[str, str]]](list)
        for parameter in self.get_params(context):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(context)):
                groups[getattr(parameter, "heading", "Other options")].append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records)


class _HeadedOption(click.Option):
    def __init__(self, *names: Any, heading: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.heading = heading


def option(*names: str, **settings: Any) -> Option:
    return lambda heading: click.option(*names, cls=_HeadedOption, heading=heading, **settings)


def option_group(heading: str, *options: Option) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for one in reversed(options):
            function = one(heading)(function)
        return function

    return decorate
