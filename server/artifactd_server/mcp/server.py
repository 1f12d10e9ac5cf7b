"""The tools, on the MCP SDK's server."""

from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from artifactd.client import ArtifactError, AsyncClient

from .. import __version__
from ..formats.documents import json_text
from .tools import TOOLS, invalid


async def serve(client: AsyncClient) -> None:
    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        described = [
            types.Tool(
                name=name,
                description=" ".join((tool.__doc__ or "").split()),
                input_schema=tool.model_json_schema(),
                annotations=types.ToolAnnotations(
                    read_only_hint=not tool.writes, open_world_hint=tool.fetches
                ),
            )
            for name, tool in TOOLS.items()
        ]
        return types.ListToolsResult(tools=described)

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            return _as_text(await _run(client, params.name, params.arguments or {}))
        except ArtifactError as failure:
            reason = {"error": True, "code": failure.reason, "message": failure.cause, "hint": failure.hint}
            return _as_text({**reason, "retryable": failure.retryable, **failure.details}, is_error=True)

    server = Server("artifactd", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _run(client: AsyncClient, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if name not in TOOLS:
        raise invalid(f"There is no tool named {name}.", f"Use one of {', '.join(TOOLS)}.")
    try:
        tool = TOOLS[name].model_validate(arguments)
    except ValidationError as error:
        errors = error.errors()[:5]
        problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg'].removesuffix('.')}." for one in errors)
        raise invalid(" ".join(problems), "Send arguments that fit the tool's input schema.") from None
    return await tool.run(client)


def _as_text(result: dict[str, Any], is_error: bool = False) -> types.CallToolResult:
    text = types.TextContent(type="text", text=json_text.dump(result))
    return types.CallToolResult(content=[text], is_error=is_error)
