"""A scripted editor that speaks the protocol to a real `coedit lsp`."""

import itertools
import json
import subprocess
import threading

from tests.world import LETTER, wait_for

CAPABILITIES = {
    "textDocument": {"synchronization": {"willSaveWaitUntil": True}, "hover": {"contentFormat": ["markdown"]}},
    "workspace": {"applyEdit": True, "inlayHint": {"refreshSupport": True}},
}


def span(first, last=None, start=0, end=0):
    last = first if last is None else last
    return {"start": {"line": first, "character": start}, "end": {"line": last, "character": end}}


class Editor:
    def __init__(self, repo, **options):
        self.repo, self.buffers, self.versions, self.received = repo, {}, {}, []
        self.numbers, self.lock = itertools.count(1), threading.Lock()
        self.process = subprocess.Popen(["coedit", "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        threading.Thread(target=self._listen, daemon=True).start()
        self.request("initialize", capabilities=CAPABILITIES, initializationOptions=options)
        self.notify("initialized")

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self.lock:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _listen(self):
        while header := self.process.stdout.readline():
            while self.process.stdout.readline().strip():
                pass
            message = json.loads(self.process.stdout.read(int(header.split(b":")[1])))
            self.received.append(message)
            if "method" in message and "id" in message:
                applied = {"applied": True} if message["method"] == "workspace/applyEdit" else None
                self._send(id=message["id"], result=applied)

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def request(self, method, **params):
        id = next(self.numbers)
        self._send(id=id, method=method, params=params)
        [reply] = wait_for(lambda: [message for message in self.received if message.get("id") == id])
        assert "error" not in reply, reply
        return reply["result"]

    def sent(self, method):
        return [message.get("params") for message in self.received if message.get("method") == method]

    def document(self, path):
        return {"uri": (self.repo.root / path).as_uri()}

    def open(self, path, lines=None):
        self.buffers[path], self.versions[path] = lines or self.repo.read(path), 1
        item = {**self.document(path), "languageId": "", "version": 1, "text": "".join(self.buffers[path])}
        self.notify("textDocument/didOpen", textDocument=item)

    def change(self, path, at, lines, remove=0):
        self.buffers[path][at : at + remove] = lines
        self.versions[path] += 1
        document = {**self.document(path), "version": self.versions[path]}
        changes = [{"range": span(at, at + remove), "text": "".join(lines)}]
        self.notify("textDocument/didChange", textDocument=document, contentChanges=changes)

    def type(self, path, at, line):
        """A new line, a few characters at a time."""
        self.change(path, at, ["\n"])
        for end in range(3, len(line) + 2, 3):
            self.change(path, at, [line[:end].rstrip("\n") + "\n"], remove=1)
            self.settle(path)

    def reload(self, path):
        self.change(path, 0, self.repo.read(path), remove=len(self.buffers[path]))

    def settle(self, path):
        assert self.request("textDocument/willSaveWaitUntil", textDocument=self.document(path), reason=1) == []

    def save(self, path):
        self.settle(path)
        self.repo.write(path, self.buffers[path])
        self.notify("textDocument/didSave", textDocument=self.document(path))

    def close(self, path):
        self.notify("textDocument/didClose", textDocument=self.document(path))

    def hover(self, path, line):
        return self.request("textDocument/hover", textDocument=self.document(path), position=span(line)["start"])

    def markers(self, path):
        hints = self.request("textDocument/inlayHint", textDocument=self.document(path), range=span(0, 1000))
        return {hint["position"]["line"]: hint["label"] for hint in hints}

    def drawn(self, path):
        """The last runs that were pushed, as letters; `u` is unsaved."""
        states = [state for state in self.sent("coedit/runs") if state["uri"] == self.document(path)["uri"]]
        letters = ["."] * len(self.buffers[path])
        for first, last, origin in states[-1]["runs"] if states else []:
            letters[first : last + 1] = LETTER.get(origin, "u") * (last + 1 - first)
        return "".join(letters)

    def actions(self, path, where, trigger=1):
        context = {"diagnostics": [], "triggerKind": trigger}
        return self.request("textDocument/codeAction", textDocument=self.document(path), range=where, context=context)

    def revert(self, path, where, choice=0):
        """Runs a code action, and applies the edits that come of it."""
        command = wait_for(lambda: self.actions(path, where))[choice]["command"]
        before = len(self.sent("workspace/applyEdit"))
        self.request("workspace/executeCommand", command=command["command"], arguments=command["arguments"])
        for request in self.sent("workspace/applyEdit")[before:]:
            [changes] = request["edit"]["documentChanges"]
            assert changes["textDocument"]["version"] == self.versions[path]
            for edit in reversed(changes["edits"]):
                first, stop = (edit["range"][end]["line"] for end in ("start", "end"))
                self.change(path, first, edit["newText"].splitlines(True), stop - first)

    def messages(self):
        return " ".join(params["message"] for params in self.sent("window/showMessage"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
