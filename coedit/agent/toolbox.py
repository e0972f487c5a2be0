"""All the tools as one toolset, which reports each call and turns a failure into a message for the model."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic_ai import (
    AbstractToolset,
    BinaryContent,
    CombinedToolset,
    FunctionToolset,
    ModelRetry,
    RunContext,
    Tool,
    ToolDefinition,
    ToolFailed,
    ToolReturnPart,
    ToolsetTool,
    WrapperToolset,
)

from coedit.agent.events import Event, ToolExecutionEnd, ToolExecutionStart
from coedit.agent.gate import Gate, refuse_if_denied
from coedit.agent.tools import files, patch, search, shell

CustomTool = Callable[..., Any] | Tool[Any] | AbstractToolset[Any]
Emit = Callable[[Event], Awaitable[None]]
Result = TypeVar("Result")

_READERS: dict[str, Callable[..., Any]] = {
    "read": files.read,
    "list": search.list_folder,
    "glob": search.glob,
    "grep": search.grep,
    "diff": search.diff,
    "coedit_whose": search.coedit_whose,
}
_WRITERS: list[Callable[..., Any]] = [
    *(files.write, files.edit, files.multi_edit, files.delete, patch.apply_patch, shell.bash, shell.job)
]


def sendable(text: str) -> str:
    """File names and text may hold bytes that are not UTF-8, which no provider takes."""
    return text.encode(errors="replace").decode()


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error) or type(error).__name__


async def reported(emit: Emit, start: ToolExecutionStart, work: Callable[[], Awaitable[Result]]) -> Result | str:
    """Do a tool's work between its two events. Raises only what pydantic-ai hands to the model, or a cancellation."""
    text, failed = "Stopped.", True
    try:
        await emit(start)
        result = await work()
        if isinstance(result, BinaryContent):
            text, failed = f"[{result.media_type}, {len(result.data):,} bytes]", False
            return result
        text = sendable(result if isinstance(result, str) else ToolReturnPart(start.tool, result).model_response_str())
        failed = False
        return text if isinstance(result, str) else result
    except Exception as error:
        text = sendable(_describe(error))
        raise (ModelRetry if isinstance(error, ModelRetry) else ToolFailed)(text) from None
    finally:
        await emit(ToolExecutionEnd(start.call, start.tool, text, failed))


def _writes(tool: ToolDefinition) -> bool:
    """A custom tool may declare that it only reads. An MCP server's word is not taken for it."""
    return tool.name.startswith("mcp__") or not (tool.annotations and tool.annotations.read_only)


@dataclass
class _Foreign(WrapperToolset[Gate]):
    """Custom and MCP tools: nothing is known of what they change, so each call gets a window that may write."""

    async def get_tools(self, ctx: RunContext[Gate]) -> dict[str, ToolsetTool[Gate]]:
        tools = await super().get_tools(ctx)
        return {
            name: replace(tool, tool_def=replace(tool.tool_def, sequential=True)) if _writes(tool.tool_def) else tool
            for name, tool in tools.items()
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Gate], tool: ToolsetTool[Gate]
    ) -> Any:
        gate, subject, writes = ctx.deps, f"call {name}", _writes(tool.tool_def)
        verdict = gate.policy.tool(name, writes=writes)
        refuse_if_denied(verdict, subject)
        if gate.dry_run and writes:
            return f"Dry run, so nothing was run. This would {subject}."
        await gate.permit(verdict, subject, json.dumps(tool_args, default=str, ensure_ascii=False, indent=2))
        if not writes:
            return await super().call_tool(name, tool_args, ctx, tool)
        async with gate.window(subject, tool="other"):
            return await super().call_tool(name, tool_args, ctx, tool)


@dataclass
class _Reported(WrapperToolset[Gate]):
    emit: Emit

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Gate], tool: ToolsetTool[Gate]
    ) -> Any:
        arguments = json.loads(json.dumps(tool_args, default=lambda value: getattr(value, "__dict__", str(value))))
        start = ToolExecutionStart(ctx.tool_call_id or "", name, arguments)
        return await reported(self.emit, start, lambda: self.wrapped.call_tool(name, tool_args, ctx, tool))


def toolbox(custom: Sequence[CustomTool], emit: Emit) -> AbstractToolset[Gate]:
    """Reads may run side by side. Anything that may write runs alone, in the order the model gave."""
    own: list[Tool[Gate]] = [Tool(function, name=name, strict=False) for name, function in _READERS.items()]
    own += [Tool(function, sequential=True, strict=False) for function in _WRITERS]
    foreign = [tool if isinstance(tool, AbstractToolset) else FunctionToolset([tool]) for tool in custom]
    return _Reported(CombinedToolset([FunctionToolset(own), *map(_Foreign, foreign)]), emit)
