"""The coding agents that coedit works inside.

Each host is one module with `answer`, which translates its payloads to generic events, and `additions`, which lists
what installing it adds to which files. They load on first use.
"""

import importlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from coedit.errors import CoeditError
from coedit.locations import Location
from coedit.results import Finding, Reply

NAMES = ("pi", "claude", "codex", "gemini", "opencode", "cursor")

Json = dict[str, Any]
Send = Callable[[Json], Reply]
MISREAD = (KeyError, TypeError, AttributeError, ValueError, OverflowError)
"""What reading a payload of an unexpected shape raises."""


@dataclass(frozen=True)
class Context:
    """What the daemon lends a translation."""

    root: str
    """The working tree, for payloads that name no folder."""
    memory: dict[str, Any]
    """Scratch space that lasts as long as the daemon."""
    footer: Callable[[], str]
    late: bool = False
    """The payload is the record of a missed event: its text is blanked, and nobody reads the answer."""


def module(name: str) -> ModuleType:
    if name not in NAMES:
        raise CoeditError(f"coedit knows no agent called {name!r}. Choose from: {', '.join(NAMES)}")
    return importlib.import_module(f"coedit.hosts.{name}")


def answer(host: str, payload: Json, send: Send, context: Context) -> str:
    """Report a host's payload as generic events, and return the text of the host's reply."""
    translate = module(host).answer
    try:
        reply = translate(payload, send, context)
    except MISREAD as error:
        fault = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise CoeditError(f"A payload from {host} was not understood: {fault[:200]}. Try a newer coedit.") from None
    return json.dumps(reply) if reply else ""


def install(name: str, location: Location) -> list[str]:
    """Wire a host for this working tree, and return the lines to print."""
    from coedit.hosts import installation

    return installation.install(name, location)


def uninstall(location: Location) -> list[str]:
    """Unwire every host in every working tree of the repository, and return the lines to print."""
    from coedit.hosts import installation

    return installation.uninstall(location)


def detected(location: Location) -> list[str]:
    """The hosts that seem to be in use here and are not wired."""
    from coedit.hosts import installation

    return installation.detected(location)


def check(location: Location) -> list[Finding]:
    from coedit.hosts import installation

    return installation.check(location)
