"""How origins look in a terminal, and the -L option that picks lines."""

import re
from collections.abc import Mapping

import click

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
_LAST_LINE = 999_999_999


def line_range(value: str) -> tuple[int, int]:
    """As in git: `5,9`, `5,+3`, `,9`, and `5,` or `5` for the rest of the file."""
    found = re.fullmatch(r"([0-9]{1,9})?(?:,(?:(\+?)([0-9]{1,9}))?)?", value)
    first, last = (int(found[1] or 1), int(found[3] or _LAST_LINE)) if found and value else (0, 0)
    if not (found and first and last):
        raise click.BadParameter(f"'{value}' is not a range of lines such as 10,20.")
    return (first, min(first + last - 1, _LAST_LINE)) if found[2] else (min(first, last), max(first, last))


def paint(origin: str, text: str) -> str:
    return click.style(text, fg=COLOUR[Origin(origin)])


def agent_name(agent: Agent | None) -> str:
    return printable(" ".join(filter(None, (agent.tool, agent.model)))) if agent else ""


def shares(counts: Mapping[str, int]) -> str:
    """Such as `agent 3 (75%) · human 1 (25%)`."""
    total = sum(counts.values())
    return " · ".join(paint(origin, f"{origin} {n:,} ({n / total:.0%})") for origin, n in counts.items() if n)


def describe(agent: Agent | None) -> str:
    """Such as `pi · some-model · session 4f2 · turn 3`, as far as it is known."""
    if agent is None:
        return ""
    labelled = {"session": agent.session, "subagent": agent.subagent, "turn": agent.turn}
    parts = [agent.tool or "an agent", agent.model, *(f"{name} {value}" for name, value in labelled.items() if value)]
    return printable(" · ".join(filter(None, parts)))
