"""What a name in a pack folder turns out to be when it is read: a pack, or a problem to warn of."""

import hashlib
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from ..call import Call
from ..errors import Failure, Reason
from ..formats.documents.document import Document
from ..formats.packs import summaries
from ..guard import paths
from ..guard.reading import File, Folder, file_id, is_fresh, trusted_version
from ..text import quoted

_UNDATED = 10**21  # Sorts after a pack from the year 1, the earliest date that a pack can have.
_PAUSES_FOR_A_WRITER = (0.005,) * 4


class Position(NamedTuple):
    """Where a pack comes in a listing. Listings are sorted by these fields."""

    newest_first: int
    pack: str
    slug: str
    path: str


@dataclass(eq=False, slots=True)
class Entry:
    """A pack in a listing. It stays the same object for as long as its file has the same bytes."""

    position: Position
    summary: summaries.Summary
    file_id: tuple[int, int]
    version: int | None

    @property
    def path(self) -> str:
        return self.position.path


@dataclass(slots=True)
class Problem:
    """A file that a listing warns of."""

    warning: str
    is_unreadable: bool = False  # It may turn out to be a pack, once it is complete and we may read it.
    digest: bytes = field(default=b"", compare=False)  # Empty unless it was read.
    version: int | None = field(default=None, compare=False)


def examine(folder: Folder, name: str, old: Entry | Problem | None, call: Call) -> Entry | Problem | None:
    """Read a file. The answer is `old` if its bytes are as they were, and None if it is gone."""
    path = paths.join(folder.path, name)
    if not name.endswith(".json"):
        return Problem(f"{quoted(path)} is not listed. Rename it to end in .json.")
    if not paths.is_slug(name.removesuffix(".json")):
        return Problem(f"{quoted(path)} has a name that no request can spell. Rename it.")
    for pause in _PAUSES_FOR_A_WRITER:
        began = time.time_ns()
        try:
            if (file := folder.read(name, call.hold)) is None:
                return Problem(f"{quoted(path)} is a link to nothing.") if folder.has_link(name) else None
            found = old if old and _is_as_it_was(file, old) else _parsed(file, path)
        except Failure as failure:
            if failure.is_io_error:
                raise
            return Problem(failure.cause, failure.reason in (Reason.STORAGE_FAILED, Reason.TOO_LARGE))
        finally:
            call.let_go()
        found.version = trusted_version(file.status, began)
        if found is old or isinstance(found, Entry) or not (found.is_unreadable and is_fresh(file.status)):
            break
        time.sleep(pause)  # Someone is saving it, and is about to finish.
    return found


def _is_as_it_was(file: File, old: Entry | Problem) -> bool:
    digest = hashlib.sha256(file.content).digest()
    if isinstance(old, Problem):
        return old.digest == digest
    return old.summary.digest == digest and old.file_id == file_id(file.status)


def _parsed(file: File, path: str) -> Entry | Problem:
    try:
        summary = summaries.summarize(Document(file.content, path))
    except Failure as failure:
        is_unreadable = failure.reason != Reason.UNRECOGNIZED_ARTIFACT
        return Problem(failure.cause, is_unreadable, hashlib.sha256(file.content).digest())
    newest_first = _UNDATED if summary.created_nanos is None else -summary.created_nanos
    position = Position(newest_first, summary.kind.name, summaries.slug_of(path), path)
    return Entry(position, summary, file_id(file.status), None)
