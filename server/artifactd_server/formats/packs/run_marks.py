"""What the producer writes into both files of a pack: the time of its run, and the last of its `steps`.

A half-written JSON file fails to parse, but half-written markdown looks valid. These *marks* show whether the
markdown is complete, and from the same run as the JSON.
"""

import re
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from ..documents.document import Document
from ..documents.pointer import list_at, object_at
from ..documents.scalars import as_int32, as_text
from ..documents.times import as_nanos

_HEADING = re.compile("# (?:Incident|Repo|Change) — ".encode())
# Formatters may write emphasis with either sign.
_GENERATED = re.compile(r"\n[_*]Generated (\S{1,64}) · profile [^\n]*[_*][ \t\r]*$".encode(), re.M)
_TRACE = b"\n## Step trace"
# Number, tool, OK, elapsed and notes. Formatters pad the cells, and escape underscores.
_ROW = re.compile(rb"^\| *(\d+) *\|([^|\n]*)\|[^|\n]*\|([^|\n]*)\|[^\n]*\|[ \t\r]*$", re.M)


class Verdict(Enum):
    """Whether a markdown file is the complete one for a pack's JSON."""

    WHOLE = auto()
    CUT_SHORT = auto()
    OTHER_RUN = auto()
    UNKNOWN = auto()  # The producer did not write it, or the JSON has no marks to compare it with.


class Marks(NamedTuple):
    """The marks to expect in a pack's markdown, worked out from its JSON."""

    opening: bytes  # The start of the markdown, through the line with the time.
    generated_nanos: int | None
    lines_in_title: int  # How many lines of the title look like the line with the time.
    last_row: tuple[bytes, ...]


def marks_of(document: Document) -> Marks:
    pack = document.value
    title, time, profile = (
        as_text(pack.get(key)) or "" for key in ("title", "generated_at", "hardware_profile")
    )
    kind = pack["pack"].removesuffix("_pack").capitalize()
    opening = f"# {kind} — {title}\n\n_Generated {time} · profile {profile}_".encode()
    steps = list_at(pack, "steps")
    last = object_at(steps[-1] if steps else None)
    cells = len(steps), as_text(last.get("tool")), as_int32(last.get("elapsed_ms"))
    last_row = () if None in cells else tuple(str(cell).encode() for cell in cells)
    return Marks(opening, as_nanos(time), len(_GENERATED.findall(title.encode())), last_row)


def judge(markdown: bytes, marks: Marks) -> Verdict:
    if marks.opening.startswith(markdown):
        return Verdict.CUT_SHORT
    if not _HEADING.match(markdown) or marks.generated_nanos is None:
        return Verdict.UNKNOWN
    times = (line[1] for line in _GENERATED.finditer(markdown))
    if (time := next(islice(times, marks.lines_in_title, None), None)) is None:
        return Verdict.UNKNOWN
    if as_nanos(time.decode(errors="replace")) != marks.generated_nanos:
        return Verdict.OTHER_RUN
    if not marks.last_row:
        return Verdict.UNKNOWN
    trace = markdown.rfind(_TRACE)
    rows = (
        tuple(cell.replace(b"\\", b"").strip(b" `") for cell in row.groups())
        for row in _ROW.finditer(markdown, trace)
    )
    return Verdict.WHOLE if trace >= 0 and marks.last_row in rows else Verdict.CUT_SHORT
