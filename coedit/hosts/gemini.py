"""Gemini CLI, through command hooks in `.gemini/settings.json`."""

import hashlib
import itertools
import json
import re

from coedit.hosts import Context, Json, Send, tools, wiring
from coedit.hosts.session import Session
from coedit.hosts.wiring import Addition
from coedit.locations import Location

TITLE = "Gemini CLI"
ADVICE = ["Start it at the top of the working tree, and trust that folder. Anywhere else its lines count as yours."]
EVENTS = ("BeforeAgent", "BeforeModel", "BeforeTool", "AfterTool", "AfterAgent", "SessionEnd")
IGNORED = ("SessionStart", "Notification", "AfterModel", "BeforeToolSelection", "PreCompress")
READ_ONLY = {
    "glob", "grep_search", "search_file_content", "list_directory", "read_many_files", "web_fetch", "ask_user",
    "google_web_search", "write_todos", "activate_skill", "get_internal_docs", "enter_plan_mode", "exit_plan_mode",
    "update_topic", "invoke_agent", "codebase_investigator", "cli_help", "generalist", "complete_task",
    "list_background_processes", "read_background_output", "list_mcp_resources", "read_mcp_resource",
}  # fmt: skip
WHOSE = """\
description = "Who wrote the uncommitted lines of a file (coedit)"
prompt = "Call the coedit_whose tool and show me its answer. The path, if any: {{args}}"
"""


@tools.lenient
def _parts(payload: Json) -> tools.Parts:
    given = payload["tool_input"]
    match name := payload["tool_name"]:
        case "read_file":
            shown = re.match(r"Read lines (\d+)-(\d+) ", str(payload.get("tool_response", {}).get("returnDisplay")))
            first, last = map(int, shown.groups()) if shown else (given.get("start_line"), given.get("end_line"))
            return tools.read(given["file_path"], first, last and last - (first or 1) + 1)
        case "replace":
            return tools.edit(given["file_path"], given["new_string"])
        case "write_file":
            return tools.write(given["file_path"], given["content"])
        case "run_shell_command":
            return tools.shell(given["command"], payload["cwd"], given.get("dir_path"))
    return [] if name in READ_ONLY else tools.other(name, given)


def _call(session: Session, name: str, given: Json, ending: bool) -> str:
    """Calls have no id, so one is made of the tool, its target, and a count of the like calls that are open."""
    target = given.get("file_path") or given.get("command") or given
    stem = hashlib.sha256(json.dumps([name, target], sort_keys=True).encode()).hexdigest()[:12]
    free = next(number for number in itertools.count() if f"{stem}-{number}" not in session.memory.open)
    return f"{stem}-{max(free - ending, 0)}"


def _tool(session: Session, payload: Json) -> Json:
    name, given, ending = payload["tool_name"], payload["tool_input"], payload["hook_event_name"] == "AfterTool"
    call, parts = _call(session, name, given, ending), _parts(payload)
    if not ending:
        # A question ends a headless run on the spot, and no payload tells whether the run is headless.
        verdict = session.start(call, parts)
        return {} if verdict.decision == "allow" else {"decision": "deny", "reason": verdict.reason}
    failed = bool(payload["tool_response"].get("error"))
    if given.get("is_background") and not failed:
        session.detach(call, call, parts)
    else:
        session.end(call, parts, failed, notices=not failed)
    if failed:  # Gemini drops the context of a failed call.
        return {}
    if not parts:
        session.send("context")
    return _notice(session, "AfterTool")


def _notice(session: Session, event: str) -> Json:
    notice = session.notice()
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": notice}} if notice else {}


def answer(payload: Json, send: Send, context: Context) -> Json:
    event, model = payload["hook_event_name"], payload.get("llm_request", {}).get("model")
    session = Session(send, context, "gemini", payload["session_id"], payload.get("cwd"), model)
    match event:
        case "BeforeAgent":
            # Other hooks' context comes before the user's words, and the text of each @file after them.
            prompt = re.sub(
                r"(?s)<hook_context>.*?</hook_context>|--- Content from referenced.*", "", payload["prompt"]
            )
            session.send("prompt", prompt=prompt.strip())
            return _notice(session, event)
        case "BeforeTool" | "AfterTool":
            return _tool(session, payload)
        case "AfterAgent":
            session.send("turn_end")
            footer = session.fresh_footer()
            return {"systemMessage": footer} if footer else {}
        case "SessionEnd":
            session.send("session_end")
        case _ if event not in ("BeforeModel", *IGNORED):
            raise ValueError(f"its event {event!r} is unknown")
    return {}


def additions(location: Location) -> list[Addition]:
    command = wiring.hook_command("gemini", location)
    settings = wiring.hooks(EVENTS, name="coedit", command=command, timeout=wiring.HOOK_SECONDS * 1000)
    return [
        Addition(".gemini/settings.json", "json", settings=[*settings, ["mcpServers.coedit", wiring.mcp_server()]]),
        Addition(".gemini/commands/whose.toml", "file", WHOSE),
    ]
