"""Reading and writing JSON text."""

import gc
import json
import re
from typing import Any

from ... import limits
from ...errors import Failure, Reason, too_deep
from ...text import quoted

_STRING_OR_INFINITY = re.compile(r'("(?:[^"\\]++|\\.)*+")|Infinity')
_OPEN_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+\\?')
_WITHOUT_SPACE = str.maketrans("", "", " \t\r\n")


def parse(text: str, origin: str) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep(origin) from None
    except json.JSONDecodeError as error:
        if _ends_early(error):
            raise half_written(origin) from None
        problem = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
        raise _not_json(origin, problem) from None
    except ValueError:
        raise _not_json(origin, "a number has too many digits") from None
    # get_referents lists the members of every list and dict of one level in a single call.
    level = [value]
    for _ in range(limits.DEPTH):
        if not (level := gc.get_referents(*level)):
            return value
    if any(isinstance(member, list | dict) for member in level):
        raise too_deep(origin)
    return value


def count_values(text: str) -> int:
    """How many values the text holds, found without building them. Keys do not count."""
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    skeleton, is_in_string = [], False
    # Split a slice at a time. Splitting the whole text would take the memory that counting is meant to save.
    for start in range(0, len(unescaped), limits.MIB):
        pieces = unescaped[start : start + limits.MIB].split('"')
        outside = "s".join(pieces[is_in_string::2]).translate(_WITHOUT_SPACE)
        skeleton.append("s" + outside if is_in_string else outside)
        is_in_string ^= len(pieces) % 2 == 0
    count = "".join(skeleton).count
    return 1 + count(",") + count("[") - count("[]") + count("{") - count("{}")


def dump(value: Any, separators: tuple[str, str] | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=separators)
    if "Infinity" in text:  # Python's spelling of a number too large for a double is not JSON.
        text = _STRING_OR_INFINITY.sub(lambda match: match[1] or "1e999", text)
    return text.encode(errors="backslashreplace").decode()  # A lone surrogate stays an escape.


def half_written(origin: str) -> Failure:
    cause = f"{quoted(origin)} ends too soon: it may be half-written."
    hint = "Retry once it is complete. If it stays so, write it again."
    return Failure(Reason.MALFORMED_ARTIFACT, cause, hint, retryable=True)


def _not_json(origin: str, problem: str) -> Failure:
    return Failure(Reason.MALFORMED_ARTIFACT, f"{quoted(origin)} is not JSON: {problem}.", "Correct it.")


def _ends_early(error: json.JSONDecodeError) -> bool:
    """Whether the text begins an object, and nothing from the error on could close it."""
    text, start = error.doc, len(error.doc) - len(error.doc.lstrip())
    if text[start : start + 1] not in ("", "{"):
        return False
    if text.find("}", error.pos) >= 0 and not _OPEN_STRING.fullmatch(text, error.pos):
        return False
    try:
        json.JSONDecoder().raw_decode(text, start)
    except json.JSONDecodeError:
        return True
    return False  # The object is whole, and the error is in what follows it.
