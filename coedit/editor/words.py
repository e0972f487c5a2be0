"""What hovers and markers say. It is plain text, and whatever a user or an agent chose stays on one line."""

import time

from coedit.editor.runs import Run
from coedit.results import Agent, Line, Origin

_HEADINGS = {
    Origin.HUMAN: "human: saved while no agent was writing",
    Origin.AGENT: "agent: written by an agent",
    Origin.BOTH: "both: one side reworked the other's line",
    Origin.UNKNOWN: "unknown: coedit cannot tell who wrote this",
}


def _plain(value: object) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in str(value)).split())


def marker(run: Run) -> str:
    tool = f" ({_plain(run.agent.tool):.24})" if run.agent and run.agent.tool else ""
    return f"◂ {run.origin}{tool}" + (f", {run.last - run.first + 1} lines" if run.last > run.first else "")


def hover(line: Line | None) -> str:
    if line is None:
        return "unsaved: this line is not in the saved file"
    agent = line.agent or Agent()
    facts = {
        "Agent": agent.tool,
        "Model": agent.model,
        "Session": agent.session,
        "Subagent": agent.subagent,
        "Turn": agent.turn,
        "Prompt": agent.prompt,
        "Time": line.time and time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(line.time)),
        "Commit": line.commit and line.commit[:10],
    }
    typed = line.origin is Origin.HUMAN and line.observed
    heading = "human: typed in an editor" if typed else _HEADINGS[line.origin]
    return "\n".join([heading, *(f"{name}: {_plain(value)}" for name, value in facts.items() if value)])
