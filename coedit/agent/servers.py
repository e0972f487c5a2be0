"""The MCP servers of .mcp.json."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from pydantic_ai import AbstractToolset

from coedit.agent.models import explain
from coedit.agent.settings import Server
from coedit.errors import CoeditError

START_SECONDS = 30


def _expand(text: str) -> str:
    def value(match: re.Match[str]) -> str:
        found: str | None = os.environ.get(match[1], match[2])
        if found is None:
            raise CoeditError(f"{match[1]} is not set.")
        return found

    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", value, text)


def _toolset(name: str, server: Server, root: Path) -> AbstractToolset[Any]:
    """pydantic-ai's loader would read the file again, after it was trusted, and let servers write to the terminal."""
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai.mcp import MCPToolset

    env, headers = ({key: _expand(value) for key, value in it.items()} for it in (server.env, server.headers))
    options: dict[str, Any] = {"id": name, "tool_error_behavior": "failed", "init_timeout": START_SECONDS}
    if server.command:
        command, *arguments = map(_expand, [server.command, *server.args])
        transport = StdioTransport(command, arguments, env, str(root), keep_alive=False, log_file=Path(os.devnull))
        toolset: MCPToolset[Any] = MCPToolset(transport, **options)
    else:
        toolset = MCPToolset(_expand(server.url or ""), headers=headers or None, **options)
    return toolset.prefixed(f"mcp__{re.sub(r'[^A-Za-z0-9_-]', '_', name)}_")


async def start(
    servers: Mapping[str, Server], root: Path, stack: AsyncExitStack, warn: Callable[[str], None]
) -> list[AbstractToolset[Any]]:
    """Connect until `stack` closes. A server that fails is left out, with a warning."""
    toolsets = []
    for name, server in servers.items():
        try:
            toolsets.append(await stack.enter_async_context(_toolset(name, server, root)))
        except Exception as error:
            warn(f"The MCP server {name} did not start, so its tools are left out. {explain(error)}")
    return toolsets
