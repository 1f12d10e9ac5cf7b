"""Fitting text to a terminal. Widths are in cells, of which a Chinese character or an emoji takes two."""

import re
import shutil
import sys

import click

_MARGIN = re.compile(r" *(?:[-+~] )?")


class Whole(str):
    """A line that is never wrapped, such as one that holds only a slug."""


def columns() -> int | None:
    """None if the output is not going to a terminal."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def cells(text: str) -> int:
    if text.isascii() and text.isprintable():
        return len(text)
    import wcwidth  # Only if it is needed, so that a command starts quickly.

    return wcwidth.width(text)


def wrapped(line: str, width: int | None, margin: int | None = None) -> list[str]:
    """Later lines start at `margin`, or else under the first one's text."""
    if width is None or isinstance(line, Whole) or cells(plain := click.unstyle(line)) <= width:
        return [line]
    import wcwidth

    if margin is None:
        margin = start.end() if (start := _MARGIN.match(plain)) else 0
    lines = wcwidth.wrap(
        line,
        max(width, 10),
        subsequent_indent=" " * min(margin, width // 2),
        # A slug or a path stays in one piece, so that it can be copied. Chinese has no spaces to break at.
        break_long_words=cells(plain.expandtabs()) > len(plain.expandtabs()),
        break_on_hyphens=False,
    )
    return list(map(Whole, lines)) or [""]
