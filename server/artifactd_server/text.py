"""Making other people's text safe to put in a message, a header or a terminal."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import islice

# Controls, line and paragraph separators, and the marks that reverse the direction of text.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_ACTIVE_BETWEEN_LINES = re.compile(_ACTIVE.pattern.replace("\x00-", "\x00-\x08\x0b-"))
_SLICE_LENGTH = 100_000
_SLICE = re.compile(rf".{{1,{_SLICE_LENGTH}}}\S*", re.S)
_LATIN_ACCENTS = re.compile("[\u0300-\u036f](?<=[a-z\u00e0-\u024f].)[\u0300-\u036f]*")
_NOT_DECOMPOSED = dict(zip("\u0131øłđħ\u2018\u2019\u02bc", "ioldh'''", strict=True))


def well_formed(text: str) -> str:
    """Replace each lone surrogate, which JSON allows and UTF-8 does not, with U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str) -> str:
    r"""Spell out whatever could end a line or drive a terminal, as in `\n` and `\x1b`."""
    if text.isprintable():
        return text
    return _ACTIVE.sub(_spelled_out, well_formed(text))


def many_lines(text: str) -> str:
    """As `one_line`, except that line feeds and tabs stay."""
    return _ACTIVE_BETWEEN_LINES.sub(_spelled_out, well_formed(text))


def _spelled_out(match: re.Match[str]) -> str:
    return repr(match[0])[1:-1]


def squeezed(text: str) -> str:
    """Make each run of white space one space, and drop it at both ends."""
    if len(text) <= _SLICE_LENGTH:
        return " ".join(text.split())
    # A string for each of millions of words would take twenty times the memory of the text.
    return " ".join(filter(None, (" ".join(part[0].split()) for part in _SLICE.finditer(text))))


def clip(text: str, size: int) -> str:
    """Fit well-formed text into `size` bytes of UTF-8, keeping both ends."""
    encoded = text.encode()
    if len(encoded) <= size:
        return text
    half = (size - len("…".encode())) // 2
    return f"{encoded[:half].decode(errors='ignore')}…{encoded[-half:].decode(errors='ignore')}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quoted(text: str) -> str:
    """A name or path for a message: short enough to leave room for the rest of the sentence."""
    return f'"{clip(well_formed(text), 400)}"'


def folded(text: str) -> str:
    """Fold a text, so that differences of case and Unicode normal form vanish. Accents still count."""
    if text.isascii():
        return text.lower()
    if len(text) > 1000:
        # Normalizing a run of combining marks takes quadratic time, so break up long runs as UAX #15's
        # stream-safe format does.
        text = _thirty_marks().sub("\\g<0>\u034f", text)
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def loosely_folded(text: str) -> str:
    """Like `folded`, but also drop the accents on Latin letters and straighten apostrophes."""
    if text.isascii():
        return text.lower()
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", folded(text)))
    for mark, plain in _NOT_DECOMPOSED.items():  # Many times quicker than `translate`.
        bare = bare.replace(mark, plain)
    return unicodedata.normalize("NFC", bare)


@cache
def _thirty_marks() -> re.Pattern[str]:
    basic = (chr(code) for code in range(0x300, 0x10000))
    marks = "".join(one for one in basic if unicodedata.combining(unicodedata.normalize("NFD", one)[0]))
    return re.compile(f"[{marks}\U00010000-\U0001efff]{{30}}")


def some(names: Iterable[str]) -> str:
    """The first few names, for a message."""
    shown = [clip(well_formed(name), 50) for name in islice(names, 11)]
    if len(shown) > 10:
        shown[10] = "…"
    return ", ".join(shown) or "none"
