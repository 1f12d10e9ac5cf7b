"""From bytes to a value, within the limits."""

import json
import re
from functools import cached_property
from typing import Any

from ... import limits
from ...errors import Failure, Reason, too_many_values
from ...text import quoted
from . import json_text

_YAML_SUFFIXES = (".yaml", ".yml")
SUFFIXES = (".json", *_YAML_SUFFIXES)

_WEB_PAGE = re.compile(
    rb"[\s\xef\xbb\xbf]*+(?:<\?xml[^>]*>\s*+)?<(?:!--|!doctype html|html|head|body|meta|script|title)", re.I
)
_BEFORE_NO_VALUE = bytes(set(range(256)) - set(b",[{"))
_UNPARSED = object()


class Document:
    """Bytes that should be JSON or YAML, and the path or URL that messages call them by."""

    def __init__(
        self, content: bytes, origin: str, is_yaml: bool = False, beside: "Document | None" = None
    ) -> None:
        """A document `beside` another shares the limit on values with it."""
        self.content = content
        self.origin = origin
        self.is_yaml = is_yaml
        self._beside = beside
        self._value: Any = _UNPARSED
        self.warnings: tuple[str, ...] = ()  # Set when `value` is first read.

    @property
    def value(self) -> Any:
        if self._value is _UNPARSED:
            self._value = self._parse()
        return self._value

    @property
    def alias_allowance(self) -> int:
        """Extra bytes to reserve for YAML that may have aliases, which expand beyond the file's size."""
        return limits.MIB if self.is_yaml and b"*" in self.content else 0

    def refuse_web_page(self) -> None:
        if _WEB_PAGE.match(self.content):
            hint = "Use the address of the raw file. If this is a sign-in page, see --origin-headers."
            raise Failure(Reason.MALFORMED_ARTIFACT, f"{quoted(self.origin)} is a web page.", hint)

    def _parse(self) -> Any:
        self.refuse_web_page()
        text = decode(self.content, self.origin)
        if self.is_yaml:
            from . import yaml_text  # Most processes meet no YAML, and start sooner without it.

            value, self.warnings = yaml_text.parse(text, self.origin)
            return value
        if len(self.content) + len(self._beside.content if self._beside else b"") > limits.VALUES:
            self._check_values()
        return json_text.parse(text, self.origin)

    @cached_property
    def _value_count(self) -> int:
        return json_text.count_values(decode(self.content, self.origin))

    def _check_values(self) -> None:
        together = (self, self._beside) if self._beside else (self,)
        # An exact count takes longer than parsing, so it is made only if a quick upper bound is over the
        # limit.
        at_most = sum(1 + len(one.content.translate(None, _BEFORE_NO_VALUE)) for one in together)
        if at_most > limits.VALUES and sum(one._value_count for one in together) > limits.VALUES:
            raise too_many_values(*(one.origin for one in together))


def names_yaml(path: str) -> bool:
    return path.lower().endswith(_YAML_SUFFIXES)


def decode(content: bytes, origin: str) -> str:
    try:
        return content.decode(json.detect_encoding(content), "surrogatepass")
    except UnicodeDecodeError as error:
        if error.end == len(error.object):
            raise json_text.half_written(origin) from None
        cause = f"Byte {error.start} of {quoted(origin)} is not valid {error.encoding.upper()}."
        raise Failure(Reason.MALFORMED_ARTIFACT, cause, "Save it as UTF-8.") from None
