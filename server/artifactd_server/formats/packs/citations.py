"""Which files a pack cites.

Each path is stored with a slash before it and a NUL after it. A substring search for a path in that form
matches only whole names at the end of a cited path.
"""

import re
from collections.abc import Sequence
from typing import Any

from ... import limits
from ...errors import invalid
from ...text import folded, quoted, well_formed
from ..documents.pointer import list_at, object_at

_LONGEST = 4095
_NO_PATH = re.compile(r"log:\d+(-\d+)?|diff")
# The part of a file, as in `run.md#a/b` or `README#usage`. `C#/a.cs` and `notes#2.md` have none.
_PART = re.compile(r"(\.\w+)#.*|#[^#./\\]*\Z", re.S)
_LINES = re.compile(r"(?::\d+(?:-\d+)?){1,2}\Z")


def citations(pack: Any) -> bytes:
    brief = object_at(pack, "brief")
    refs = (object_at(entry).get("ref") for entry in list_at(brief, "evidence"))
    cited = [
        *list_at(object_at(pack, "input"), "source_paths"),
        *(ref for ref in refs if type(ref) is str and not _NO_PATH.fullmatch(ref)),
        *(object_at(entry).get("file") for entry in list_at(brief, "read_next")),
    ]
    return b"".join({_written(path) for path in cited if type(path) is str})


def endings_of(cited_paths: Sequence[str]) -> list[bytes]:
    if len(cited_paths) > limits.CITED_PATHS:
        raise invalid(f"cited_paths has {len(cited_paths)} entries.", f"Send {limits.CITED_PATHS} at most.")
    for path in cited_paths:
        if len(path) > _LONGEST or not _written(path):
            hint = f"Give a file's name, or the end of its path, in {_LONGEST} characters at most."
            raise invalid(f"The cited path {quoted(path)} names no file.", hint)
    return list(map(_written, cited_paths))


def _written(path: str) -> bytes:
    bare = _PART.sub(r"\1", folded(well_formed(path.strip().removeprefix("diff:"))), count=1)
    names = [name for name in re.split(r"[/\\]", _LINES.sub("", bare)) if name not in ("", ".")]
    return f"/{'/'.join(names)}\0".encode() if names else b""
