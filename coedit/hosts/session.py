"""One session of a host, as every translation reports it."""

import threading
from dataclasses import dataclass, field
from typing import Any

from coedit.hosts import Context, Json, Send
from coedit.hosts.tools import UNFAMILIAR, Parts
from coedit.results import Reply

MAX_SESSIONS = 200
MAX_HELD = 10
_lock = threading.Lock()


@dataclass
class Memory:
    """What a host's later payloads leave out. Losing it delays the end of a window and no more."""

    model: str | None = None
    footer: str = ""
    notices: list[str] = field(default_factory=list)
    """Not yet given to the model."""
    open: dict[str, Parts] = field(default_factory=dict)
    """This turn's calls that have started and not ended."""
    background: dict[str, Json] = field(default_factory=dict)


def _remembered(context: Context, key: tuple[str, str, str | None]) -> Memory:
    with _lock:
        sessions: dict[Any, Memory] = context.memory.setdefault("sessions", {})
        sessions[key] = sessions.pop(key, Memory())
        if len(sessions) > MAX_SESSIONS:
            del sessions[next(iter(sessions))]
        return sessions[key]


def _numbered(call: str, parts: Parts) -> Parts:
    return [{**part, "call": f"{call}+{index}" if index else call} for index, part in enumerate(parts)]


class Session:
    def __init__(
        self, send: Send, context: Context, agent: str, session: str,
        cwd: str | None = None, model: str | None = None, subagent: str | None = None,
    ) -> None:  # fmt: skip
        self._send, self._context = send, context
        self.memory = _remembered(context, (agent, session, subagent))
        self.parent = _remembered(context, (agent, session, None))
        self.memory.model = model or self.memory.model
        self.fields = {"agent": agent, "session": session, "subagent": subagent, "model": self.memory.model}
        self.fields["cwd"] = cwd or context.root

    def send(self, event: str, **fields: Any) -> Reply:
        reply = self._send({"event": event, **self.fields, **fields})
        self._hold(reply.note)
        if event in ("prompt", "turn_end", "session_end"):
            self.memory.open.clear()
        return reply

    def _hold(self, notice: str | None) -> None:
        if notice:
            self.memory.notices = [*self.memory.notices, notice][-MAX_HELD:]

    def notice(self) -> str:
        """Take what the model has yet to be told. Call it only where the host passes the text on."""
        if self._context.late:
            return ""
        with _lock:
            held, self.memory.notices = self.memory.notices, []
        return "\n\n".join(held)

    def fresh_footer(self) -> str:
        """The footer, for a host with no status line, unless the user has just been shown the same."""
        if self._context.late:
            return ""
        shown, self.memory.footer = self.memory.footer, self._context.footer()
        return "" if shown == self.memory.footer else self.memory.footer

    def start(self, call: str, parts: Parts, can_ask: bool = False) -> Reply:
        """Open the call's windows, or none of them if one is blocked. A warning becomes a notice."""
        verdict = Reply()
        for index, part in enumerate(_numbered(call, parts)):
            if self._context.late:
                part.pop("new_text", None)
            reply = self.send("tool_start", can_ask=can_ask, **part)
            if reply.decision == "block":
                self.cancel(call, parts[:index])
                return reply
            if reply.decision == "ask":
                verdict = reply
            elif not self._context.late:
                self._hold(reply.reason)
        self.memory.open[call] = [{**part, "new_text": None} for part in parts]
        if parts is UNFAMILIAR:
            raise ValueError("a tool's arguments are unfamiliar, so the call was attributed but not guarded")
        return verdict

    def end(self, call: str, parts: Parts, failed: bool = False, **fields: Any) -> None:
        """A failed read saw nothing and a failed edit of one file changed nothing; anything else may have written."""
        if failed and len(parts) == 1 and len(parts[0].get("paths", ())) == 1:
            self.cancel(call, parts)
            return
        self.memory.open.pop(call, None)
        for part in _numbered(call, parts):
            # The text that counts is what the model proposed at the start: the user may have reworded it since.
            self.send("tool_end", **{**part, "new_text": None, **fields})

    def cancel(self, call: str, parts: Parts) -> None:
        self.memory.open.pop(call, None)
        for part in _numbered(call, parts):
            self.send("tool_cancel", call=part["call"])

    def detach(self, task: str, call: str, parts: Parts, **fields: Any) -> None:
        """The call has returned, but its command runs on as `task`."""
        self.end(call, parts, background=True, **fields)
        for part in _numbered(call, parts):
            self.parent.background[task] = {**self.fields, **part}

    def finish(self, *tasks: str) -> None:
        """These background commands have ended. A subagent's are heard of by its parent."""
        for task in tasks:
            if fields := self.parent.background.pop(task, None):
                self.send("tool_end", notices=False, **fields)
