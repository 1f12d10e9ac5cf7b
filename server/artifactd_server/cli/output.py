"""Printing: JSON for scripts, and lines for people."""

import json
import os
import shutil
import sys
from collections.abc import Iterable
from typing import Any

import click

from ..text import one_line
from .layout import lines
from .terminal import columns, wrapped


def as_dict(message: Any) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def echo_json(value: Any, indent: int | None = 2) -> None:
    click.echo(json.dumps(value, indent=indent, sort_keys=True))


def echo(output: Iterable[str], may_page: bool = True) -> None:
    """Print lines. On a terminal they are wrapped, and paged if need be. In a pipe they stay whole."""
    width, color = columns(), False if os.environ.get("NO_COLOR") else None
    shown = [part for line in output for part in wrapped(line, width)]
    if may_page and width and len(shown) >= shutil.get_terminal_size().lines:
        text = "\n".join(shown)
        click.echo_via_pager(text if color is None else click.unstyle(text))
    elif shown:
        click.echo("\n".join(shown), color=color)


def echo_markdown(content: bytes) -> None:
    """A file or a pipe gets the exact bytes. Escaping is for terminals."""
    if columns():
        echo(lines(content.decode(errors="replace")))
    else:
        click.echo(content, nl=False)


def warn(*warnings: str) -> None:
    for warning in warnings:
        note(f"Warning: {one_line(warning)}")


def note(text: str) -> None:
    """Print to standard error, where it is no part of the result."""
    width = shutil.get_terminal_size().columns if sys.stderr and sys.stderr.isatty() else None
    for line in text.split("\n"):
        click.echo("\n".join(wrapped(line, width, margin=2)), err=True)
