"""Payloads recorded from the real programs, and hosts that play them to the hooks that coedit installs."""

import json
from pathlib import Path

SETTINGS = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
}
RECORDED = {path.stem: json.loads(path.read_text()) for path in Path(__file__).with_name("payloads").glob("*.json")}


def payload(host, name, **fields):
    """Cursor's are built from its documented fields."""
    if host == "cursor":
        known = {"conversation_id": "one", "model": "model-x", "cursor_version": "2.0", "cwd": "", "prompt": "go on"}
        return {"hook_event_name": name, "workspace_roots": ["/repo"], **known, **fields}
    return {**RECORDED[host][name], "session_id": "one", **fields}


class Host:
    PROMPT, BEFORE, AFTER, STOP = "UserPromptSubmit", "PreToolUse-Bash", "PostToolUse-Bash", "Stop"

    def __init__(self, repo):
        self.repo, self.calls = repo, 0
        repo.coedit("install", "--agent", self.name)
        self.hooks = json.loads((repo.root / SETTINGS[self.name]).read_text())["hooks"]

    def command(self, event):
        entry = self.hooks[event][-1]
        return entry.get("hooks", [entry])[0]["command"]

    def play(self, name, **fields):
        """The reply, from the installed command, run as a host runs it."""
        sent = payload(self.name, name, **{"cwd": str(self.repo.root), **fields})
        done = self.repo.run("sh", "-c", self.command(sent["hook_event_name"]), stdin=json.dumps(sent))
        assert not done.stderr
        return json.loads(done.stdout or "{}")

    def call(self, tool, given, action=lambda: None):
        """The refusal, or else the reply to the call's end."""
        self.calls += 1
        fields = {"tool_name": tool, "tool_input": given, "tool_use_id": f"call{self.calls}"}
        if refusal := self.play(self.BEFORE, **fields):
            return refusal
        action()
        return self.play(self.AFTER, **fields)

    def shell(self, command):
        return self.call(self.SHELL, {"command": command}, lambda: self.repo.sh(command))

    def read(self, path):
        return self.call(self.READ, {"file_path": path})

    def replace(self, path, old, new):
        return self.call(*self.edit(path, old, new), lambda: self._replace(path, old, new))

    def edit(self, path, old, new):
        return self.EDIT, {"file_path": path, "old_string": old, "new_string": new}

    def _replace(self, path, old, new):
        self.repo.write(path, ["".join(self.repo.read(path)).replace(old, new)])


class Claude(Host):
    name, model = "claude", "claude-opus-5-6"
    READ, EDIT, SHELL = "Read", "Edit", "Bash"


class Codex(Host):
    name, model = "codex", "gpt-5.5"
    BEFORE, AFTER, SHELL = "PreToolUse-Bash-shell", "PostToolUse-Bash-shell", "Bash"

    def read(self, path):
        return self.shell(f"cat {path}")

    def edit(self, path, old, new):
        return "apply_patch", {"command": f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}+{new}*** End Patch\n"}


class Gemini(Host):
    name, model = "gemini", "gemini-2.5-pro"
    PROMPT, STOP = "BeforeAgent", "AfterAgent"
    BEFORE, AFTER = "BeforeTool-run_shell_command", "AfterTool-run_shell_command"
    READ, EDIT, SHELL = "read_file", "replace", "run_shell_command"

    def call(self, *arguments):
        self.play("BeforeModel")
        return super().call(*arguments)


class Cursor(Host):
    name, model = "cursor", "model-x"
    PROMPT, BEFORE, AFTER, STOP = "beforeSubmitPrompt", "preToolUse", "postToolUse", "stop"
    READ, EDIT, SHELL = "Read", "StrReplace", "Shell"
