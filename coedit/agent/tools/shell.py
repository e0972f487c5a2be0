"""Running commands. They are not sandboxed: they can do whatever the user can."""

import asyncio
from typing import Annotated

from pydantic import Field
from pydantic_ai import RunContext, ToolFailed

from coedit.agent.gate import Gate, refuse_if_denied
from coedit.agent.jobs import Job

Command = Annotated[str, Field(min_length=1, max_length=100_000)]
Seconds = Annotated[float, Field(gt=0, le=3600)]


async def bash(ctx: RunContext[Gate], command: Command, timeout: Seconds = 30, background: bool = False) -> str:
    """Run a command in a fresh shell in the working folder. It is ended after `timeout` seconds.

    Whatever it leaves running is ended with it, so for a server or a long task set `background` and use the job tool.
    """
    gate, subject = ctx.deps, f"run {command}"
    verdict = gate.policy.command(command)
    refuse_if_denied(verdict, subject)
    if gate.dry_run:
        return f"Dry run, so nothing was run. This would {subject}"
    await gate.permit(verdict, subject)
    async with gate.window(subject, tool="shell", command=command) as fields:
        process = Job(command, gate.project.cwd)
        if background:
            gate.jobs.append(process)
            fields["background"] = True
        else:
            try:
                await process.wait(timeout)
                finished = process.status is not None
            finally:
                process.stop()
    if background:
        process.when_ended(lambda: gate.link.post("tool_end", **fields | {"background": False}))
        return f"Started as job {len(gate.jobs)}."
    output = process.take_output()
    if not finished:
        raise ToolFailed(f"Ended after the limit of {timeout:g} s. Raise timeout, or set background.\n{output}")
    if process.status:
        raise ToolFailed(f"Exit status {process.status}.\n{output}")
    return output or "[No output.]"


async def job(
    ctx: RunContext[Gate], number: int, wait: Annotated[float, Field(ge=0, le=3600)] = 0, stop: bool = False
) -> str:
    """Get a background job's new output, after up to `wait` seconds for it to finish. `stop` ends it."""
    if not 1 <= number <= len(ctx.deps.jobs):
        raise ToolFailed(f"There is no job {number}. Jobs end when the agent is closed.")
    process = ctx.deps.jobs[number - 1]
    await process.wait(wait)
    if stop or process.status is not None:
        await asyncio.to_thread(process.stop)
    state = "is running" if process.status is None else f"ended with status {process.status}"
    return f"Job {number} {state}.\n{process.take_output()}"
