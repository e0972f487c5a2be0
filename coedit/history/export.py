"""A commit's attribution as an Agent Trace record (agent-trace.dev, version 0.1.0)."""

import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from coedit import __version__
from coedit.attribution.marks import Author
from coedit.history.note import runs
from coedit.history.stats import Written
from coedit.results import Origin

_TYPES = {Origin.HUMAN: "human", Origin.AGENT: "ai", Origin.BOTH: "mixed", Origin.UNKNOWN: "unknown"}
_LONGEST_MODEL = 250
_LAST_TIME = 253402300799


def _conversations(lines: Mapping[int, Author]) -> list[dict[str, Any]]:
    groups: dict[tuple[str, str | None, str | None], list[int]] = {}
    for line, author in lines.items():
        if author.origin in _TYPES:
            model, session = (author.agent.model, author.agent.session) if author.agent else (None, None)
            groups.setdefault((_TYPES[author.origin], model, session), []).append(line)
    return [
        {
            "contributor": {"type": kind, **({"model_id": model[:_LONGEST_MODEL]} if model else {})},
            "ranges": [{"start_line": first, "end_line": last} for first, last in runs(numbers)],
        }
        for (kind, model, _), numbers in groups.items()
    ]


def record(written: Written) -> dict[str, Any] | None:
    """None for a commit of which nothing is recorded. A commit's record has the same id each time."""
    commit = written.commit
    files = [{"path": path, "conversations": _conversations(lines)} for path, lines in written.files.items()]
    files = [file for file in files if file["conversations"]]
    if not files:
        return None
    return {
        "version": "0.1.0",
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, commit.id)),
        "timestamp": datetime.fromtimestamp(min(commit.time, _LAST_TIME), UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "vcs": {"type": "git", "revision": commit.id},
        "tool": {"name": "coedit", "version": __version__},
        "files": files,
    }
