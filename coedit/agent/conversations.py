"""Conversations, one JSON file each, in the store's folder."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from pydantic_ai import ModelMessage, ModelMessagesTypeAdapter, UserPromptPart

from coedit.agent.project import Project
from coedit.errors import CoeditError

FORMAT = 1
"""{"format": 1, "messages": [...]}, with messages as pydantic-ai serialises them. A reader keeps every old format."""


@dataclass(frozen=True)
class Conversation:
    id: str
    time: float
    messages: list[ModelMessage]

    def summary(self) -> str:
        asked = [part.content for it in self.messages for part in it.parts if isinstance(part, UserPromptPart)]
        first = " ".join(str(next((it if isinstance(it, str) else it[0] for it in asked), "")).split())
        return f"{self.id}  {time.strftime('%Y-%m-%d %H:%M', time.localtime(self.time))}  {first[:70]}"


def as_json(messages: list[ModelMessage]) -> object:
    return ModelMessagesTypeAdapter.dump_python(messages, mode="json")


def save(project: Project, session: str, messages: list[ModelMessage]) -> None:
    project.keep(f"{session}.json", json.dumps({"format": FORMAT, "messages": as_json(messages)}).encode())


def files(project: Project) -> list[Path]:
    """Newest first."""
    if not project.store:
        raise CoeditError(f"Conversations are kept only in a git repository, and {project.cwd} is not in one.")
    return sorted((project.store / "agent").glob("*.json"), key=lambda file: file.stat().st_mtime_ns, reverse=True)


def load(file: Path) -> Conversation:
    try:
        data = json.loads(file.read_bytes())
        if data["format"] > FORMAT:
            raise CoeditError(f"The conversation {file.stem} was saved by a newer coedit. Upgrade to continue it.")
        messages = ModelMessagesTypeAdapter.validate_json(json.dumps(data["messages"]))
    except (ValueError, KeyError, TypeError):
        raise CoeditError(f"The conversation in {file} is damaged. Start a new one, or resume another.") from None
    return Conversation(file.stem, file.stat().st_mtime, messages)


def find(project: Project, session: str | None) -> Conversation:
    """The conversation with this id, or the latest."""
    for file in files(project):
        if session is None or file.stem == session:
            return load(file)
    raise CoeditError(f"There is no conversation {session or 'to continue'} here. See: coedit agent --history")
