"""Where a local export may write: in the folders that the person named, and never into a store of packs.

A server may know its store by another path, so a store is recognized by its contents: its `incident`, `repo`
or `change` folder has a pack in it. The `.md` beside any other pack is never written either.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from .. import limits
from ..errors import Failure
from ..formats.documents.document import Document
from ..formats.packs.kinds import KINDS
from ..formats.packs.summaries import kind_of
from ..guard.roots import Root
from ..guard.writing import Target, Writer, never_written
from ..text import quoted

_HINT = "Use a target inside the folder that you named, with no link that leads out of it."
_PACK_KEY = re.compile(rb'"pack"\s*:\s*"(?:\w+_pack"|\w*\Z)')


class LocalWriter:
    """Approves targets on this machine. `own_stores` are those of a command that has no server."""

    def __init__(self, folders: Sequence[str], own_stores: Sequence[Root]) -> None:
        self._folders = folders
        self._writer = Writer([Root(_nearest_folder(one), "folder") for one in folders], own_stores, _HINT)
        self._store_around = cache(_store_around)

    def target(self, path: str) -> Target:
        target = self._writer.target(self._writer.destination(path, self._folders))
        if store := self._store_around(os.path.dirname(target.path)) or self._store_around(
            target.folder.path
        ):
            raise never_written(path, f"inside the store {quoted(store)}")
        if _is_pack(target.path.removesuffix(".md") + ".json", if_closed_to_us=True):
            raise never_written(path, "the place of a pack's own markdown")
        return target


def _nearest_folder(path: str) -> str:
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path


def _store_around(folder: str) -> str | None:
    for outer in (Path(folder), *Path(folder).parents):
        with suppress(OSError):
            files = (path for kind in KINDS.values() for path in (outer / kind.folder).glob("*.json"))
            if any(_is_pack(str(path), if_closed_to_us=False) for path in files):
                return str(outer)
    return None


def _is_pack(path: str, if_closed_to_us: bool) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            content = file.read(limits.FILE_BYTES)
        return kind_of(Document(content, path).value) is not None
    except OSError:
        return if_closed_to_us
    except Failure:  # It may be a pack that is half-written, or only a configuration file with comments.
        return bool(_PACK_KEY.search(content))
