"""Printing: JSON for scripts, and lines for people."""

import json
import os
from collections.abc import Iterable
from typing import Any

import click

from ..text import one_line


def as_dict(message: Any) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict

    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)


def echo_json(value: Any, indent: int | None = 2) -> None:
    click.echo(json.dumps(value, indent=indent, sort_keys=True))


def echo(lines: Iterable[str]) -> None:
    if text := "\n".join(lines):
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)


def warn(*warnings: str) -> None:
    for warning in warnings:
        click.echo(f"Warning: {one_line(warning)}", err=True)
