"""Files of secrets, read again when they change."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Generic, NoReturn, TypeVar

from .errors import ConfigError
from .telemetry import log

RELOAD_SECONDS = 0.5

Value = TypeVar("Value")


class Reloading(Generic[Value]):
    """What `parse` makes of some files, given as flag -> path. A bad reload keeps the last good value."""

    def __init__(self, files: dict[str, str], parse: Callable[..., Value]) -> None:
        self._files = files
        self._parse = parse
        self._contents = self._read()
        self.value = parse(*self._contents)

    def watch(self) -> None:
        threading.Thread(target=self._follow, name="reload", daemon=True).start()

    def _follow(self) -> NoReturn:
        reported = ""
        while True:
            time.sleep(RELOAD_SECONDS)
            try:
                # Compare the contents, since a rotated file can keep its size and its time.
                if (contents := self._read()) != self._contents:
                    self.value, self._contents = self._parse(*contents), contents
                    log.event("info", "reloaded", flags=list(self._files))
                reported = ""
            except ConfigError as error:
                if str(error) != reported:
                    reported = str(error)
                    log.event("error", "reload_failed", message=f"{error} The last good set stays in use.")

    def _read(self) -> list[bytes]:
        contents = []
        for flag, path in self._files.items():
            try:
                contents.append(Path(path).read_bytes())
            except OSError as error:
                raise ConfigError(f"Cannot read {flag} {path}: {error.strerror}.") from None
        return contents


def numbered_lines(content: bytes, flag: str) -> Iterator[tuple[int, str]]:
    """The lines that are not comments. An error may give a line's number, but never its text."""
    lines = [line.strip() for line in content.decode("utf-8-sig", errors="replace").splitlines()]
    if not any(lines):  # A file is empty for an instant while it is rewritten.
        raise ConfigError(f"The {flag} is empty. If that is meant, leave a # comment in it.")
    return ((number, line) for number, line in enumerate(lines, 1) if line and not line.startswith("#"))
