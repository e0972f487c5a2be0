"""coedit's tools for any host that speaks the Model Context Protocol."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from coedit import __version__
from coedit.errors import CoeditError
from coedit.hosts import answers


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except CoeditError as error:
        raise ToolError(str(error)) from None


def build(cwd: str) -> MCPServer:
    server = MCPServer("coedit", version=__version__, log_level="WARNING")
    tool = server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False), structured_output=False)

    @tool
    def coedit_whose(path: str = "") -> str:
        """Who wrote each uncommitted line of a file: human, agent, both or unknown. With no path, a summary of every
        changed file."""
        with _explained():
            return answers.whose(path, cwd)

    @tool
    def coedit_changes(path: str = "", limit: Annotated[int, Field(ge=1, le=100)] = 10) -> str:
        """What the user changed: their latest saves as diffs, newest first, of one file or of all."""
        with _explained():
            return answers.changes(path, limit, cwd)

    return server
