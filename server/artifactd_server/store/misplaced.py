"""Hints for a caller who named a folder just above or below the right one, and so sees no packs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from ..errors import Failure
from ..formats.packs.kinds import PACK_FOLDERS
from ..guard import paths
from ..guard.reading import Reader
from ..text import quoted
from .catalog import Snapshot

# A hint must stay cheap, even in a home folder.
_MOST_FOLDERS = 300
_DEEPEST = 3


def hints(reader: Reader, snapshot: Snapshot, extra_dirs: Sequence[str]) -> Iterator[str]:
    filled = {one.path for one, part in zip(snapshot.scanners, snapshot.parts, strict=True) if part.packs}
    for root in reader.artifact_roots:
        own = {paths.join(root.path, name) for name in PACK_FOLDERS}
        if filled.isdisjoint(own):
            found = (folder for folder in _pack_folders(reader, root.path) if folder not in own)
            for folder in islice(found, 1):
                store = quoted(paths.split(folder)[0])
                yield f"The store {quoted(root.path)} has no packs. Pass {store} as the --artifact-root."
    for extra_dir in dict.fromkeys(extra_dirs):
        if extra_dir not in filled:
            found = (folder for folder in _pack_folders(reader, extra_dir) if folder != extra_dir)
            if named := " and ".join(map(quoted, islice(found, len(PACK_FOLDERS)))):
                yield f"The extra dir {quoted(extra_dir)} has no packs directly in it. Pass {named}."


def _pack_folders(reader: Reader, top: str) -> Iterator[str]:
    """The folders from `top` down that have a pack folder's name and hold JSON, the nearest first."""
    queue = [(top, 0)]
    for path, depth in islice(queue, _MOST_FOLDERS):
        with suppress(Failure), reader.folder(path) as folder:
            files, inner = folder.some_names() if folder else ([], [])
            if paths.split(path)[1] in PACK_FOLDERS and any(name.endswith(".json") for name in files):
                yield path
            if depth < _DEEPEST:
                wanted = (name for name in inner if depth + 1 < _DEEPEST or name in PACK_FOLDERS)
                queue += [(paths.join(path, name), depth + 1) for name in sorted(wanted)]
