"""Permission rules and MCP servers, layered from the user's files and the project's."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, model_validator

from coedit.agent.project import Project, read_json, real
from coedit.errors import CoeditError
from coedit.git import run as git


@dataclass(frozen=True)
class Rule:
    tool: str
    pattern: str | None

    def __str__(self) -> str:
        return self.tool if self.pattern is None else f"{self.tool}({self.pattern})"


def _rule(text: Any) -> Rule:
    match = re.fullmatch(r"([\w*.-]+)\s*(?:\((.*)\))?", text.strip(), re.DOTALL) if isinstance(text, str) else None
    if not match:
        raise ValueError(f"{text!r} is not a rule such as Bash(git diff *) or Edit(src/**)")
    return Rule(match[1], (match[2] or "").strip() or None)


Rules = list[Annotated[Rule, BeforeValidator(_rule)]]


class _Strict(BaseModel):
    """Other programs' keys are passed over, but a deny list must not be lost to a capital letter."""

    @model_validator(mode="before")
    @classmethod
    def _check_spelling(cls, data: Any) -> Any:
        known = {name.lower(): name for name in cls.model_fields}
        for key in data if isinstance(data, dict) else ():
            if known.get(key.strip().lower(), key) != key:
                raise ValueError(f"{key!r} must be spelled {known[key.strip().lower()]!r}")
        return data


class _Permissions(_Strict):
    allow: Rules = []
    ask: Rules = []
    deny: Rules = []


class _SettingsFile(_Strict):
    permissions: _Permissions = _Permissions()


class Server(_Strict):
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        if not (self.command or self.url):
            raise ValueError("a server needs a command or a url")
        return self


class _McpFile(_Strict):
    mcpServers: dict[str, Server] = {}


@dataclass(frozen=True)
class Settings:
    allow: list[Rule]
    ask: list[Rule]
    deny: list[Rule]
    project_allow: list[Rule]
    servers: dict[str, Server]
    """This and `project_allow` may have come with a clone, so they count only once `trusted`."""
    trusted: bool = False

    def requests(self) -> list[str]:
        """What the project asks to be trusted with, in full."""
        servers = [f"start {name}: {it.model_dump_json(exclude_defaults=True)}" for name, it in self.servers.items()]
        return [f"allow {rule}" for rule in self.project_allow] + servers


def _is_the_users_own(local: Path, project: Project) -> bool:
    """The name settings.local.json proves nothing: a repository can commit it, or a link or submodule above it."""
    if not project.store or real(local) != local:
        return False
    try:
        tracked = git.text(str(project.root), "ls-files", "-z", "--", ":(icase).claude").lower().split("\0")
    except CoeditError:
        return False
    return not {".claude", ".claude/settings.local.json"}.intersection(tracked)


def _trust_file(project: Project, settings: Settings) -> str:
    return "trusted-" + hashlib.sha256(ascii([project.root, settings.requests()]).encode()).hexdigest()


def load(project: Project, trust: bool = False) -> Settings:
    local_file = project.root / ".claude/settings.local.json"
    files = (Path.home() / ".claude/settings.json", project.root / ".claude/settings.json", local_file)
    user, shared, local = (read_json(file, _SettingsFile).permissions for file in files)
    own = bool(local.allow) and _is_the_users_own(local_file, project)
    settings = Settings(
        allow=user.allow + (local.allow if own else []),
        ask=user.ask + shared.ask + local.ask,
        deny=user.deny + shared.deny + local.deny,
        project_allow=[rule for rule in shared.allow + ([] if own else local.allow) if rule not in user.allow],
        servers=read_json(project.root / ".mcp.json", _McpFile).mcpServers,
    )
    remembered = bool(project.store and (project.store / "agent" / _trust_file(project, settings)).exists())
    return replace(settings, trusted=trust or remembered or not settings.requests())


def remember_trust(project: Project, settings: Settings) -> None:
    """Trust is for these very rules and servers: a pull that changes them asks again."""
    project.keep(_trust_file(project, settings), b"")
