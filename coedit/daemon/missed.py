"""Taking in the records that clients leave of events that they could not deliver."""

import json
import os
from contextlib import suppress
from typing import Any

from coedit import hosts
from coedit.attribution.windows import State
from coedit.daemon import windows
from coedit.daemon.events import Hearing
from coedit.daemon.keeper import Keeper
from coedit.errors import CoeditError
from coedit.events import AgentEvent, parse
from coedit.results import Reply
from coedit.store import incidents


def hear(keeper: Keeper, host: str, payload: dict[str, Any], when: float, memory: dict[str, Any]) -> None:
    def send(value: dict[str, Any]) -> Reply:
        event = parse(value)
        return Hearing(keeper, event, late=when).answer() if isinstance(event, AgentEvent) else Reply()

    incidents.add(keeper.store, "missed", {"host": host, "why": "the daemon did not answer in time"})
    with suppress(CoeditError):
        if host == "generic":
            send(payload)
        else:
            hosts.answer(host, payload, send, hosts.Context(keeper.location.root, memory, str, late=True))


def take_in(keeper: Keeper, memory: dict[str, Any]) -> None:
    """Every missed start opens its window before the tree is read, and only then do the missed ends close theirs."""
    folder = keeper.location.file("missed")
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(".json"))
    except FileNotFoundError:
        names = []
    for name in names:
        with suppress(OSError, ValueError, KeyError, TypeError), open(f"{folder}/{name}", "rb") as file:
            os.unlink(file.name)
            record = json.load(file)
            hear(keeper, record["host"], record["payload"], float(record["time"]), memory)
    ending, keeper.ending = keeper.ending, []
    for tree in {tree for tree, _ in ending}:
        windows.close_all(
            tree, [window for each, window in ending if each is tree and window.state is State.OPEN], State.ENDED
        )
