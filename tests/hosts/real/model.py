"""A scripted model on loopback, in the wire formats of Anthropic, OpenAI (chat and responses) and Google."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROMPT = "please carry on with the task"
_ids = itertools.count(1)


@dataclass
class Call:
    name: str
    input: dict | str
    namespace: str | None = None
    id: str = field(default_factory=lambda: f"call_{next(_ids)}")


def anthropic(calls, model):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    blocks = [
        (
            {"type": "tool_use", "id": call.id, "name": call.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.input)},
        )
        for call in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "All finished."})]
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def chat(calls, model):
    tool_calls = [
        {"index": n, "id": c.id, "type": "function", "function": {"name": c.name, "arguments": json.dumps(c.input)}}
        for n, c in enumerate(calls)
    ]
    chunk = {"id": f"chat_{next(_ids)}", "object": "chat.completion.chunk", "model": model}
    delta = {"tool_calls": tool_calls} if calls else {"content": "All finished."}
    yield {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}]}
    yield "[DONE]"


def responses(calls, model):
    response = {"id": f"resp_{next(_ids)}"}
    items = [
        {"type": "custom_tool_call", "call_id": c.id, "name": c.name, "input": c.input}
        if isinstance(c.input, str)
        else {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": json.dumps(c.input)}
        | ({"namespace": c.namespace} if c.namespace else {})
        for c in calls
    ] or [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "All finished."}]}]
    yield {"type": "response.created", "response": response}
    yield from ({"type": "response.output_item.done", "item": item} for item in items)
    yield {"type": "response.completed", "response": response}


def google(calls, model):
    parts = [{"functionCall": {"name": call.name, "args": call.input}} for call in calls] or [{"text": "All finished."}]
    yield {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


WIRES = {"/v1/messages": anthropic, "/chat/completions": chat, "/responses": responses, "GenerateContent": google}


def _strings(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str):
        yield value


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        wire = next((wire for end, wire in WIRES.items() if self.path.split("?")[0].endswith(end)), None)
        if wire is None:
            self.send_error(404)
            return
        request = json.loads(body)
        calls = self.server.answer(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in wire(calls, request.get("model")):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    """Answers each request with the script's next call, or list of calls, and with text when it has none left.

    A function in the script runs while the model "thinks". A conversation without PROMPT is a subagent's.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps, self.subagent_steps, self.requests, self.failure = deque(), deque(), [], None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self.failure:
            raise self.failure

    def answer(self, request):
        text = "\n".join(_strings(request))
        if not request.get("tools") and "additional_tools" not in text:  # A side request, for a title or the like.
            return []
        steps = self.steps if PROMPT in text else self.subagent_steps
        if steps is self.steps:
            self.requests.append(text)
        while steps and callable(steps[0]):
            try:
                steps.popleft()()
            except Exception as error:
                self.failure = error
        step = steps.popleft() if steps else []
        return step if isinstance(step, list) else [step]
