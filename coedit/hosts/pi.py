"""pi, through the extension in `hooks/pi`, which forwards pi's events and does as the reply says."""

import hashlib
import os
import re
from urllib.parse import unquote, urlsplit

from coedit.hosts import Context, Json, Send, answers, tools, wiring
from coedit.hosts.session import Session
from coedit.hosts.wiring import Addition
from coedit.locations import Location

TITLE = "pi"
ADVICE: list[str] = []
READ_ONLY = {"grep", "find", "ls", "tool_search", "codemode"}  # The calls that `codemode` makes are reported.


def _path(given: Json) -> str:
    """The file that pi takes the model to mean."""
    path = re.sub("[\u00a0\u2000-\u200a\u202f\u205f\u3000]", " ", given["path"]).removeprefix("@")
    if path.startswith("file://"):
        return unquote(urlsplit(path).path)
    return os.path.expanduser(path) if path.startswith("~/") else path


@tools.lenient
def _parts(payload: Json) -> tools.Parts:
    given = payload["input"]
    match name := payload["toolName"]:
        case "read":
            return tools.read(_path(given), given.get("offset"), payload.get("outputLines") or given.get("limit"))
        case "edit":
            return tools.edit(_path(given), *(edit["newText"] for edit in given.get("edits", [given])))
        case "write":
            return tools.write(_path(given), given["content"])
        case "bash":
            return tools.shell(given["command"])
    return [] if name in READ_ONLY else tools.other(name, given)


def answer(payload: Json, send: Send, context: Context) -> Json:
    session = Session(send, context, "pi", payload["session"], payload["cwd"], payload.get("model"))
    match payload["type"]:
        case "before_agent_start":
            session.send("prompt", prompt=payload["prompt"])
            return {"notice": session.notice()}
        case "message_end":
            session.send("context")
            return {"notice": session.notice()}
        case "tool_call":
            verdict = session.start(payload["toolCallId"], _parts(payload), can_ask=payload["hasUI"])
            return {"decision": verdict.decision, "reason": verdict.reason}
        case "tool_execution_end" if payload["ran"]:
            duration = payload.get("durationMs")
            session.end(payload["toolCallId"], _parts(payload), payload["isError"], duration_ms=duration, notices=False)
        case "tool_execution_end":
            session.cancel(payload["toolCallId"], _parts(payload))
        case "agent_end":
            session.send("turn_end")
        case "session_shutdown":
            session.send("session_end")
        case "coedit_whose" if not context.late:
            return {"text": answers.whose_or_why_not(payload.get("path"), payload["cwd"])}
    return {}


def additions(location: Location) -> list[Addition]:
    """In the user's folder: pi skips a project's extensions when started in a subfolder, or headless and untrusted."""
    home = os.path.abspath(os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"))
    name = f"coedit-{hashlib.sha256(os.fsencode(location.store)).hexdigest()[:8]}.js"
    text = wiring.loader("pi/extension.mjs", location, "default")
    return [Addition(os.path.join(home, "extensions", name), "file", text)]
