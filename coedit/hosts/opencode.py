"""opencode, through the plugin in `hooks/opencode`, which forwards its callbacks and does as the reply says."""

from coedit.hosts import Context, Json, Send, answers, tools, wiring
from coedit.hosts.session import Session
from coedit.hosts.wiring import Addition
from coedit.locations import Location

TITLE = "opencode"
ADVICE: list[str] = []
READ_ONLY = {
    "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch", "todoread", "todowrite", "question", "skill",
    "task", "batch", "plan_enter", "plan_exit", "invalid",
}  # fmt: skip
WHOSE = """\
---
description: Who wrote the uncommitted lines of a file (coedit)
---
Call the coedit_whose tool and show me its answer. The path, if any: $ARGUMENTS
"""


@tools.lenient
def _parts(payload: Json) -> tools.Parts:
    given = payload["args"]
    match name := payload["tool"]:
        case "read" if payload.get("lineEnd"):
            return tools.read(given["filePath"], payload["lineStart"], payload["lineEnd"] - payload["lineStart"] + 1)
        case "read":
            return tools.read(given["filePath"], given.get("offset"), given.get("limit"))
        case "edit":
            return tools.edit(given["filePath"], given["newString"])
        case "write":
            return tools.write(given["filePath"], given["content"])
        case "apply_patch":
            return tools.patch(given["patchText"])
        case "bash":
            return tools.shell(given["command"], payload["cwd"], given.get("workdir"))
    return [] if name in READ_ONLY else tools.other(name, given)


def answer(payload: Json, send: Send, context: Context) -> Json:
    session = Session(send, context, "opencode", payload["sessionID"], payload["cwd"], payload.get("model"))
    match payload["type"]:
        case "chat.message":
            session.send("prompt", prompt=payload["prompt"])
            return {"notice": session.notice()}
        case "tool.execute.before":
            verdict = session.start(payload["callID"], _parts(payload))
            return {"decision": verdict.decision, "reason": verdict.reason}
        case "tool.execute.after":
            session.end(payload["callID"], _parts(payload), notices=False)
            session.send("context")
            return {"notice": session.notice()}
        case "tool.error" if payload["rejected"]:
            session.cancel(payload["callID"], _parts(payload))
        case "tool.error":
            session.end(payload["callID"], _parts(payload), failed=not payload["aborted"], notices=False)
        case "session.idle":
            session.send("turn_end")
            return {"footer": session.fresh_footer()}
        case "dispose":
            session.send("session_end")
        case "coedit_whose" if not context.late:
            return {"text": answers.whose_or_why_not(payload.get("path"), payload["cwd"])}
    return {}


def additions(location: Location) -> list[Addition]:
    loader = wiring.loader("opencode/plugin.mjs", location, "const Coedit =")
    return [
        Addition(".opencode/plugins/coedit.js", "file", loader),
        Addition(".opencode/commands/whose.md", "file", WHOSE),
    ]
