"""The two players: a person at a shell, and a model that says what it is given to say."""

import asyncio
import json
import re
import subprocess
import sys
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from pydantic_ai import ModelMessage, UserPromptPart
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel

from coedit.agent import CodingAgent, events
from coedit.agent.screen import Screen
from coedit.errors import CoeditError

SCENE_SECONDS = 0.3
WORD_SECONDS = 0.012


def expect(holds: object, what: str) -> None:
    if not holds:
        raise CoeditError(f"The demo expected {what}. To look into it, run: coedit demo --keep")


@dataclass
class Exchange:
    """One request to the model: what coedit told it first, and how its tool call went."""

    told: str = ""
    result: str = ""
    failed: bool = False


class Stage:
    _run: AsyncGenerator[events.Event, None]

    def __init__(self, root: Path) -> None:
        self.root, self.screen, self._scenes = root, Screen(sys.stdout), 0
        self._pace = sys.stdout.isatty()
        self._words, self._call, self._exchange = "", DeltaToolCall(), Exchange()
        model = FunctionModel(stream_function=self._answer, model_name="scripted")
        self.agent = CodingAgent(model, cwd=root, mode="bypassPermissions", session="demo")

    async def scene(self, title: str) -> None:
        await asyncio.sleep(SCENE_SECONDS * self._pace)
        self._scenes += 1
        self.screen.say(f"\n── {self._scenes}. {title} ".ljust(80, "─"), fg="cyan", bold=True)

    def shell(self, command: str, *, shown: bool = True) -> str:
        done = subprocess.run(
            ["bash", "-c", command], cwd=self.root, check=False, encoding="utf-8", errors="replace",
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C waits for it, so that no daemon is left half started.
        )  # fmt: skip
        if shown or done.returncode:
            self.screen.say(f"$ {command}", bold=True)
            for row in done.stdout.splitlines():
                self.screen.say(f"  {row}".rstrip())
        expect(not done.returncode, f"`{command}` to succeed")
        return done.stdout

    def save(self, name: str, old: str, new: str) -> None:
        """As an editor does: coedit is told nothing."""
        text = (self.root / name).read_text()
        expect(old in text, f"{name} to hold {old!r}")
        (self.root / name).write_text(text.replace(old, new))
        self.screen.say(f"✎ you save {name}", fg="blue", bold=True)
        self.screen.quote("\n".join(f"+{row}" for row in new.splitlines() if row not in old.splitlines()))

    def prompt(self, text: str) -> None:
        self.screen.say(f"> {text}", bold=True)
        self._run = self.agent.run(text)

    async def _answer(self, messages: list[ModelMessage], _: AgentInfo) -> AsyncIterator[str | DeltaToolCalls]:
        told = [part.content for part in messages[-1].parts if isinstance(part, UserPromptPart)]
        self._exchange.told = "\n".join(map(str, told))
        for word in re.findall(r"\S+ ?", self._words):
            await asyncio.sleep(WORD_SECONDS * self._pace)
            yield word
        if self._call.name:
            yield {0: self._call}

    async def model(self, words: str, tool: str | None = None, *, fails: bool = False, **arguments: str) -> Exchange:
        """Let the loop make one request, and hold it before the next. With no tool, the run ends."""
        self._words, self._call, self._exchange = words, DeltaToolCall(tool, json.dumps(arguments)), Exchange()
        async for event in self._run:
            self.screen.show(event, limit=None)
            expect(not isinstance(event, events.Error), "the agent to keep running")
            if isinstance(event, events.ToolExecutionEnd):
                self._exchange.result, self._exchange.failed = event.result, event.is_error
            if tool and isinstance(event, events.TurnEnd):
                break
        expect(self._exchange.failed == fails, f"the agent's {tool} to {'be blocked' if fails else 'succeed'}")
        return self._exchange
