"""Cursor, through command hooks in `.cursor/hooks.json`. Written from its documented payloads."""

import json

from coedit.hosts import Context, Json, Send, tools, wiring
from coedit.hosts.session import Session
from coedit.hosts.wiring import Addition
from coedit.locations import Location

TITLE = "Cursor"
ADVICE = ["This wiring has not been run against Cursor itself. After a first edit, check it with: coedit whose"]
EVENTS = ("beforeSubmitPrompt", "preToolUse", "postToolUse", "postToolUseFailure", "stop", "sessionEnd")
IGNORED = ("sessionStart", "subagent", "preCompact", "before", "after")
"""How the other events' names begin. Most repeat what the tool events say."""
READ_ONLY = {
    "Grep", "Glob", "List", "SemanticSearch", "ReadLints", "WebSearch", "WebFetch", "Task", "TodoWrite", "AskQuestion",
}  # fmt: skip


@tools.lenient
def _parts(payload: Json) -> tools.Parts:
    name, given = payload["tool_name"], payload.get("tool_input")
    if name == "ApplyPatch":
        return tools.patch(given if isinstance(given, str) else "\n".join(map(str, (given or {}).values())))
    given = json.loads(given) if isinstance(given, str) and given.startswith("{") else given
    given = given if isinstance(given, dict) else {}
    path = given.get("file_path") or given.get("path") or given.get("filePath")
    match name:
        case "Read" | "ReadFile" if path:
            return tools.read(path, given.get("offset"), given.get("limit"))
        case "StrReplace" | "Write" if path and "new_string" in given:
            return tools.edit(path, given["new_string"])
        case "StrReplace" if path:
            return tools.edit(path)
        case "Write" | "Delete" if path:
            return tools.write(path, *(given[key] for key in ("content", "contents") if key in given))
        case "Shell":
            return tools.shell(given["command"])
    return [] if name in READ_ONLY else tools.other(name, given)


def answer(payload: Json, send: Send, context: Context) -> Json:
    model = payload.get("model") if payload.get("model") != "default" else None
    session = Session(send, context, "cursor", payload["conversation_id"], payload.get("cwd"), model)
    match payload["hook_event_name"]:
        case "beforeSubmitPrompt":  # It takes no context, so the notice waits for the end of a tool call.
            session.send("prompt", prompt=payload["prompt"])
        case "preToolUse":
            verdict = session.start(payload["tool_use_id"], _parts(payload))
            if verdict.decision != "allow":
                return {"permission": "deny", "user_message": verdict.reason, "agent_message": verdict.reason}
        case "postToolUse":
            session.end(payload["tool_use_id"], _parts(payload))
            notice = session.notice()
            return {"additional_context": notice} if notice else {}
        case "postToolUseFailure" if payload.get("failure_type") == "permission_denied":
            session.cancel(payload["tool_use_id"], _parts(payload))
        case "postToolUseFailure":
            session.end(payload["tool_use_id"], _parts(payload), failed=True, notices=False)
        case "stop":
            session.send("turn_end")
        case "sessionEnd":
            session.send("session_end")
        case event if not event.startswith(IGNORED):
            raise ValueError(f"its event {event!r} is unknown")
    return {}


def additions(location: Location) -> list[Addition]:
    # One simple command, so that the payload reaches the client however Cursor attaches it.
    command = wiring.hook_command("cursor", location).removesuffix(wiring.QUIETLY)
    hook = {"command": f"""sh -c '"$@"{wiring.QUIETLY}' sh {command}""", "timeout": wiring.HOOK_SECONDS}
    server = wiring.mcp_server("-C", location.root)
    return [
        Addition(".cursor/hooks.json", "json", settings=[["version", 1], *([f"hooks.{e}[]", hook] for e in EVENTS)]),
        Addition(".cursor/mcp.json", "json", settings=[["mcpServers.coedit", server]]),
    ]
