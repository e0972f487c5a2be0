"""Claude Code, through command hooks in `.claude/settings.local.json`."""

import json
import os
import re
import shlex
from pathlib import Path

from coedit.errors import CoeditError
from coedit.hosts import Context, Json, Send, answers, installation, tools, wiring
from coedit.hosts.session import Session
from coedit.hosts.wiring import Addition
from coedit.locations import Location, find
from coedit.results import Finding

TITLE = "Claude Code"
ADVICE: list[str] = []
SETTINGS = ".claude/settings.local.json"
PLUGIN = ".claude/skills/coedit"
COMMAND = ".claude/commands/whose.md"
EVENTS = (
    "UserPromptSubmit", "UserPromptExpansion", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
    "Stop", "SubagentStop", "SessionEnd",
)  # fmt: skip
IGNORED = (
    "SessionStart", "SubagentStart", "PermissionRequest", "Notification", "CwdChanged", "PreCompact", "PreModelSwitch",
    "PostModelSwitch",
)  # fmt: skip
# A subagent's own calls are reported one by one, so starting it writes nothing.
READ_ONLY = {
    "Agent", "Task", "Glob", "Grep", "LSP", "WebFetch", "WebSearch", "Skill", "ToolSearch", "AskUserQuestion",
    "EnterPlanMode", "ExitPlanMode", "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput",
    "TaskStop", "SendMessage", "ListAgents", "CronCreate", "CronDelete", "CronList", "ScheduleWakeup",
    "ListMcpResourcesTool", "ReadMcpResourceTool", "ReportFindings",
}  # fmt: skip
WHOSE = """\
---
description: Who wrote the uncommitted lines of a file (coedit)
argument-hint: "[file]"
disable-model-invocation: true
---
Call the coedit_whose tool and show me its answer. The path, if any: $ARGUMENTS
"""


@tools.lenient
def _parts(payload: Json) -> tools.Parts:
    name, given, result = payload["tool_name"], payload["tool_input"], payload.get("tool_response")
    match name:
        case "Read":
            shown = result.get("file", {}) if isinstance(result, dict) else {}
            first, count = shown.get("startLine", given.get("offset")), shown.get("numLines", given.get("limit"))
            whole = "numLines" in shown and shown["numLines"] == shown.get("totalLines")
            return tools.read(given["file_path"]) if whole else tools.read(given["file_path"], first, count)
        case "Edit":
            return tools.edit(given["file_path"], given["new_string"])
        case "MultiEdit":
            return tools.edit(given["file_path"], *(edit["new_string"] for edit in given["edits"]))
        case "NotebookEdit":
            return tools.edit(given["notebook_path"])
        case "Write":
            return tools.write(given["file_path"], given["content"])
        case "Bash" | "Monitor" if "command" in given:
            return tools.shell(given["command"])
    return [] if name in READ_ONLY else tools.other(name, given)


def _after_tool(session: Session, payload: Json) -> None:
    call, parts, result = payload["tool_use_id"], _parts(payload), payload.get("tool_response")
    result, duration = result if isinstance(result, dict) else {}, payload.get("duration_ms")
    if task := result.get("taskId" if payload["tool_name"] == "Monitor" else "backgroundTaskId"):
        session.detach(task, call, parts, duration_ms=duration)
    else:
        session.end(call, parts, failed=payload["hook_event_name"] == "PostToolUseFailure", duration_ms=duration)
    if payload["tool_name"] == "TaskStop" and "task_id" in result:
        session.finish(result["task_id"])


def _prompt(session: Session, prompt: str) -> None:
    """The end of a background task arrives as a prompt that nobody typed."""
    if not prompt.startswith("<task-notification>"):
        session.send("prompt", prompt=prompt)
        return
    for message in prompt.split("<task-notification>"):
        if re.search(r"<status>(completed|failed|killed|stopped)</status>", message):
            session.finish(*re.findall(r"<task-id>(.*?)</task-id>", message))
    session.send("context")


def _whose(payload: Json, cwd: str) -> Json:
    """Blocking the command shows its answer without a model request. A `/whose` of the user's own is let through."""
    location = find(cwd, installed=True)
    command = Path(location.root if location else cwd, COMMAND)
    if payload["command_name"] != "whose" or not command.is_file() or command.read_bytes() != WHOSE.encode():
        return {}
    return {"decision": "block", "reason": answers.whose_or_why_not(payload.get("command_args"), cwd)}


def answer(payload: Json, send: Send, context: Context) -> Json:
    if "cursor_version" in payload:  # Cursor runs Claude Code's hooks as well as its own.
        return {}
    event, cwd = payload["hook_event_name"], payload.get("cwd") or context.root
    session = Session(
        send, context, "claude", payload["session_id"], cwd, payload.get("model"), payload.get("agent_id")
    )
    match event:
        case "UserPromptExpansion":
            return {} if context.late else _whose(payload, cwd)
        case "UserPromptSubmit":
            _prompt(session, payload["prompt"])
        case "PreToolUse":
            attended = payload.get("permission_mode") in ("default", "acceptEdits", "plan", "auto")
            verdict = session.start(payload["tool_use_id"], _parts(payload), can_ask=attended)
            if verdict.decision != "allow":  # Saying "allow" would skip the user's own permission prompt.
                decision = "ask" if verdict.decision == "ask" else "deny"
                reply = {"permissionDecision": decision, "permissionDecisionReason": verdict.reason}
                return {"hookSpecificOutput": {"hookEventName": event, **reply}}
        case "PostToolUse" | "PostToolUseFailure":
            _after_tool(session, payload)
        case "PostToolBatch":
            for call in payload["tool_calls"]:  # A call that is still open was refused.
                session.cancel(call["tool_use_id"], session.memory.open.get(call["tool_use_id"], []))
            session.send("context")
        case "Stop" | "SubagentStop":
            if event == "Stop" and "background_tasks" in payload:
                session.finish(*session.parent.background.keys() - {task["id"] for task in payload["background_tasks"]})
            session.send("turn_end")
            return {}
        case "SessionEnd":
            if payload.get("reason") not in ("clear", "resume"):
                session.finish(*session.parent.background)
            session.send("session_end")
            return {}
        case _ if event in IGNORED:
            return {}
        case _:
            raise ValueError(f"its event {event!r} is unknown")
    notice = session.notice()
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": notice}} if notice else {}


def _setting(location: Location, key: str) -> object:
    """A setting as Claude Code would find it without coedit."""
    user = os.path.join(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"), "settings.json")
    for path in (SETTINGS, ".claude/settings.json", user):
        try:
            settings = wiring.parse_json(installation.original(location, path))
        except (OSError, ValueError, CoeditError):
            continue  # Claude Code skips such a file too, and installing names the one that it has to change.
        if key in settings:
            return settings[key]
    return None


def _status_line(location: Location) -> Json:
    """The setting holds one command, so the user's own runs first, and still does if coedit is gone."""
    theirs = _setting(location, "statusLine")
    theirs = theirs if isinstance(theirs, dict) else {}
    command = shlex.join(wiring.program("statusline")) + wiring.QUIETLY
    own = str(theirs.get("command") or "")
    if own and "-m coedit statusline" in own:
        return theirs
    if not own:
        return {"refreshInterval": 5, **theirs, "type": "command", "command": command}
    # Theirs may be slow, so it keeps its own pace.
    return {**theirs, "command": f'own=$(eval {shlex.quote(own)}); [ -z "$own" ] || printf "%s\\n" "$own"; {command}'}


def additions(location: Location) -> list[Addition]:
    settings = [
        *wiring.hooks(EVENTS, command=wiring.hook_command("claude", location), timeout=wiring.HOOK_SECONDS),
        ["permissions.allow[]", "mcp__plugin_coedit_coedit__coedit_whose"],
        ["enabledMcpjsonServers[]", "plugin:coedit:coedit"],
        ["statusLine", _status_line(location)],
    ]
    # A plugin folder adds the tool server without touching `.mcp.json`, which projects commit.
    server = {"coedit": wiring.mcp_server()}
    plugin = {"name": "coedit", "version": "1.0.0", "description": wiring.MARK, "mcpServers": server}
    return [
        Addition(SETTINGS, "json", settings=settings),
        Addition(f"{PLUGIN}/.claude-plugin/plugin.json", "file", json.dumps(plugin, indent=2) + "\n"),
        Addition(COMMAND, "file", WHOSE),
    ]


def check(location: Location) -> list[Finding]:
    if _setting(location, "disableAllHooks") is True:
        return [Finding("fail", TITLE, "Its hooks are switched off.", "Remove disableAllHooks from its settings.")]
    return []
