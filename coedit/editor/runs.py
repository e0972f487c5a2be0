"""Lays the saved file's origins over a buffer that may have moved on. Lines are counted from 0, as editors do."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from coedit.attribution.lines import matches
from coedit.results import Agent, Line, Origin

UNSAVED = "unsaved"
"""Stands for the origin of a line that the saved file lacks. It gets one when it is saved."""


class Run(NamedTuple):
    first: int
    last: int
    origin: str
    agent: Agent | None

    @property
    def by_agent(self) -> bool:
        return self.origin in (Origin.AGENT, Origin.BOTH)


def sources(saved: Sequence[str], buffer: Sequence[str]) -> list[int]:
    """For each line of the buffer, the saved line that it is, or -1."""
    if any("\ufffd" in line for line in saved):
        # Only the editor knows the file's encoding. All that is sure is a line's start, up to its first other byte.
        saved, buffer = ([re.sub("[^\0-\x7f].*", "?", line) for line in lines] for lines in (saved, buffer))
    old, new = ([line.rstrip("\r\n").encode(errors="replace") for line in lines] for lines in (saved, buffer))
    return matches(old, new)


def place(saved: Sequence[Line], buffer: Sequence[str]) -> list[Line | None]:
    return [saved[index] if index >= 0 else None for index in sources([line.text for line in saved], buffer)]


def runs(placed: Sequence[Line | None]) -> list[Run]:
    """The stretches of uncommitted lines that have one origin and come from one call."""
    found, first = [], 0
    for (origin, agent), lines in groupby((line.origin, line.agent) if line else (UNSAVED, None) for line in placed):
        count = len(list(lines))
        if origin != Origin.UNCHANGED:
            found.append(Run(first, first + count - 1, origin, agent))
        first += count
    return found
