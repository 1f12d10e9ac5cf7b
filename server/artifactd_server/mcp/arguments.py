"""A tool's arguments: taking them as hosts really send them, and a schema that every host accepts."""

import json
from abc import abstractmethod
from contextlib import suppress
from typing import Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from artifactd.client import ArtifactError, AsyncClient

DEFAULT_BYTES = 28_000  # Even as base64, that is under the 25,000 tokens that hosts accept.
LEAST_BYTES = 2000


def invalid(cause: str, hint: str) -> ArtifactError:
    return ArtifactError("INVALID_REQUEST", cause, hint)


def _parsed(value: Any) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and isinstance(parsed := json.loads(value), list | dict):
            return parsed
    return value


# Lets a host send a list or an object as a string of JSON.
or_json_text = BeforeValidator(_parsed)


class Tool(BaseModel):
    """One call of a tool. Its fields are the arguments, and the model reads a subclass's docstring."""

    writes: ClassVar[bool] = False
    fetches: ClassVar[bool] = False
    # Asterdoc's tools report a failure to load as `error`, in an otherwise empty result.
    empty_result: ClassVar[dict[str, Any] | None] = None

    @classmethod
    def called_with(cls, arguments: dict[str, Any]) -> Self:
        """Null or "" for an argument means that it is absent."""
        try:
            return cls.model_validate({name: one for name, one in arguments.items() if one not in (None, "")})
        except ValidationError as error:
            errors = error.errors()[:5]
            problems = (
                f"{'.'.join(map(str, one['loc']))}: {one['msg'].removesuffix('.')}." for one in errors
            )
            raise invalid(" ".join(problems), "Send arguments that fit the tool's input schema.") from None

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        del schema["description"]
        return _plain(schema, schema.pop("$defs", {}))

    @abstractmethod
    async def run(self, client: AsyncClient) -> dict[str, Any]: ...


class BoundedTool(Tool):
    """A tool whose result may be too large for a model to take at once."""

    # The pointer to the pack in the result, if any. A caller's pointer may be relative to it.
    pack_at: ClassVar[str] = ""

    max_bytes: int = Field(DEFAULT_BYTES, ge=LEAST_BYTES, description="A larger result is cut to this size.")
    pointer: str = Field("", description="Return only {value} for this JSON Pointer, such as one in `cut`.")
    offset: int = Field(0, ge=0, description="With pointer: the members or characters to skip, as in `cut`.")


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Simplify a schema. Some hosts refuse a `$ref` or a choice of null, and titles only repeat the names."""
    plain = {key: value for key, value in schema.items() if key != "title" and value is not None}
    if reference := plain.pop("$ref", None):
        plain = _plain(definitions[reference.rpartition("/")[2]], definitions) | plain
    if choices := [_plain(one, definitions) for one in plain.pop("anyOf", ()) if one != {"type": "null"}]:
        plain = (choices[0] if len(choices) == 1 else {"anyOf": choices}) | plain
    if "properties" in schema:
        plain["properties"] = {name: _plain(one, definitions) for name, one in schema["properties"].items()}
    return plain
