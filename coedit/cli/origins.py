"""How origins and agents are shown. Each origin has a word as well as a colour."""

from coedit.cli.text import printable
from coedit.results import Agent, Origin

SYMBOL = {
    Origin.HUMAN: "🟦",
    Origin.AGENT: "🟪",
    Origin.BOTH: "🟧",
    Origin.UNKNOWN: "⬜",
    Origin.UNCHANGED: "  ",
    Origin.UNRECORDED: "  ",
}
COLOUR = {
    Origin.HUMAN: "blue",
    Origin.AGENT: "magenta",
    Origin.BOTH: "yellow",
    Origin.UNKNOWN: "white",
    Origin.UNCHANGED: "bright_black",
    Origin.UNRECORDED: "bright_black",
}


def describe(agent: Agent | None) -> str:
    """Such as `pi · some-model · session 4f2 · turn 3`, as far as it is known."""
    if agent is None:
        return ""
    labelled = {"session": agent.session, "subagent": agent.subagent, "turn": agent.turn}
    parts = [agent.tool or "an agent", agent.model, *(f"{name} {value}" for name, value in labelled.items() if value)]
    return printable(" · ".join(filter(None, parts)))
