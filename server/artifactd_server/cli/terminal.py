"""Fitting text to a terminal. Widths are in cells, of which a Chinese character or an emoji takes two."""

import re
import shutil
import sys
from collections.abc import Iterator

import click

_SLUG_OR_PATH = re.compile(r"[\w.~]*[/-][\w.~/-]*")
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
    """Later lines start at `margin`, or else under the first one's text. A long word starts further left."""
    if width is None or isinstance(line, Whole) or cells(line := line.expandtabs()) <= width:
        return [line]
    from wcwidth import propagate_sgr

    if margin is None:
        margin = min(start.end() if (start := _MARGIN.match(click.unstyle(line))) else 0, width // 2)
    lines: list[str] = []
    used = width
    for gap, piece in _pieces(line):
        size = cells(piece)
        if not lines or (size and used + len(gap) + size > width):
            used = max(min(margin if lines else len(gap), width - size), 0)
            lines.append(" " * used)
            gap = ""
        lines[-1] += gap + piece
        used += len(gap) + size
    return list(map(Whole, propagate_sgr(lines)))  # A pager forgets the colour at the end of each line.


def _pieces(line: str) -> Iterator[tuple[str, str]]:
    """The parts that must stay whole, each after the spaces before it."""
    from wcwidth import iter_graphemes

    for gap, word in re.findall(r"( *)([^ ]+)", line.rstrip(" ")):
        plain = click.unstyle(word)
        if cells(plain) <= len(plain) or _SLUG_OR_PATH.fullmatch(plain):
            yield gap, word
            continue
        # Chinese has no spaces, so a line may break after any of its characters.
        for ascii_run, other in re.findall(r"([\0-~]+)|([^\0-~]+)", word):
            for piece in [ascii_run] if ascii_run else iter_graphemes(other):
                yield gap, piece
                gap = ""
