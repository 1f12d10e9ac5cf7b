"""Reading the `.md` beside a pack's JSON. It is served only if it is complete, and from the same run.

The producer's own markdown has marks that show both: see `formats/packs/run_marks.py`. Any other markdown
counts as complete once it has stopped changing.
"""

import asyncio
import codecs
import threading
import time
from collections.abc import Awaitable, Callable

from cachetools import TTLCache

from ..call import Call, Result
from ..errors import Failure, Reason, Unsettled
from ..formats.documents.cache import Cache
from ..formats.documents.document import decode
from ..formats.packs import summaries
from ..formats.packs.run_marks import Verdict, judge, marks_of
from ..guard.reading import File, version
from ..limits import WRITER_PAUSE_SECONDS
from ..text import quoted
from .resolver import Resolver, StoredPack

ABANDONED_SECONDS = 60  # Nobody is going to finish a file that is this old.
RETRIES = 10
RETRY_SECONDS = WRITER_PAUSE_SECONDS / 4

Attempt = Callable[[], Awaitable[Result]]


class Pairs:
    """Reads the markdown of stored packs."""

    def __init__(self, resolver: Resolver, cache: Cache) -> None:
        self._resolver = resolver
        self._cache = cache
        self._first_seen: TTLCache[int, float] = TTLCache(20_000, 10 * ABANDONED_SECONDS)
        self._lock = threading.Lock()

    def markdown(self, stored: StoredPack, call: Call) -> tuple[bytes, tuple[str, ...]]:
        """The markdown, with no BOM and not in UTF-16, and any warning. It may raise `Unsettled`."""
        path, began = summaries.markdown_path(stored.path), time.monotonic()
        file = self._read(path, stored, call)
        markdown = file.content.removeprefix(codecs.BOM_UTF8)
        if markdown.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            markdown = decode(markdown, path).encode(errors="surrogatepass")
        if not markdown:
            raise _unsettled(path, "is empty")
        verdict = judge(markdown, self._cache.value(marks_of, stored.document))
        if verdict is Verdict.OTHER_RUN:
            raise _unsettled(path, "and its JSON are from different runs")
        if verdict is not Verdict.WHOLE and time.time() - file.status.st_mtime < ABANDONED_SECONDS:
            # Timed by our own clock, since the clock of the host that wrote the file may be some seconds off.
            still_seconds = began - self._seen_at(file)
            if still_seconds < (WRITER_PAUSE_SECONDS if verdict is Verdict.UNKNOWN else ABANDONED_SECONDS):
                raise _unsettled(path, "is still being written")
        if verdict is Verdict.CUT_SHORT:
            return markdown, (f"{quoted(path)} lacks the last of its pack's steps. It may be cut short.",)
        return markdown, ()

    def _read(self, path: str, stored: StoredPack, call: Call) -> File:
        reader = self._resolver.reader_for(call)
        try:
            file = reader.read(path, call.hold)
        except Failure as failure:
            if failure.reason != Reason.MALFORMED_ARTIFACT:
                raise
            file = None
        if file is None:
            hint = "Restore it beside the JSON, or run the pack again."
            raise Failure(Reason.MARKDOWN_NOT_FOUND, f"There is no markdown file at {quoted(path)}.", hint)
        for read_path, status in ((path, file.status), (stored.path, stored.status)):
            if not (now := reader.status(read_path)) or version(now) != version(status):
                raise _unsettled(read_path, "changed while it was read")
        return file

    def _seen_at(self, file: File) -> float:
        """When this worker first saw the file as it is now."""
        key = hash((version(file.status), file.content))
        with self._lock:
            return self._first_seen.setdefault(key, time.monotonic())


async def when_settled(attempt: Attempt[Result], last_attempt: Attempt[Result] | None = None) -> Result:
    """Retry `attempt` for half a second while it raises `Unsettled`, to let a writer finish both files."""
    for _ in range(RETRIES):
        try:
            return await attempt()
        except Unsettled:
            pass
        await asyncio.sleep(RETRY_SECONDS)
    return await (last_attempt or attempt)()


def _unsettled(path: str, how: str) -> Failure:
    hint = "Retry once both files are complete. If it stays so, copy both again, or run the pack again."
    return Unsettled(Reason.MALFORMED_ARTIFACT, f"{quoted(path)} {how}.", hint, retryable=True)
