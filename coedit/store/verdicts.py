"""What marks point at, each with the evidence that it was reached from."""

import json
import os
from collections.abc import Iterator
from typing import Any

from coedit.attribution.windows import Evidence, Verdict
from coedit.results import Agent, Origin
from coedit.store.database import Store

_CACHED = 5000


def _fields(item: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(item).items() if value is not None and value is not False}


dumps = json.JSONEncoder(default=_fields, check_circular=False).encode
"""JSON of a dataclass, without the fields that are None or False."""


def _loads(text: str, time: float) -> Verdict:
    data = json.loads(text)
    agent = Agent(**data["agent"]) if "agent" in data else None
    return Verdict(**{"time": time, **data, "origin": Origin(data["origin"]), "agent": agent})


def _remember(store: Store, id: int, verdict: Verdict) -> None:
    if len(store.verdicts) > _CACHED:
        store.verdicts.clear()
    store.verdicts[id] = verdict


def get(store: Store, id: int) -> Verdict:
    if id not in store.verdicts:
        row = store.one("SELECT verdict, time FROM verdicts WHERE id = ?", id)
        _remember(store, id, _loads(*row) if row else Verdict(Origin.UNKNOWN))
    found: Verdict = store.verdicts[id]
    return found


def add(store: Store, tree: str, path: str, verdict: Verdict, evidence: Evidence | None = None) -> int:
    values = tree, os.fsencode(path), verdict.time, dumps(verdict), evidence and dumps(evidence)
    id = store.run("INSERT INTO verdicts VALUES (NULL, ?, ?, ?, ?, ?)", *values)
    _remember(store, id, verdict)
    return id


def update(store: Store, id: int, verdict: Verdict, evidence: Evidence) -> None:
    store.run("UPDATE verdicts SET verdict = ?, evidence = ? WHERE id = ?", dumps(verdict), dumps(evidence), id)
    _remember(store, id, verdict)


def since(store: Store, tree: str, time: float) -> Iterator[tuple[int, str, Evidence]]:
    """The verdicts that new evidence could change, from a moment on."""
    sql = "SELECT id, path, evidence FROM verdicts WHERE time >= ? AND tree = ? AND evidence IS NOT NULL"
    for id, path, text in store.all(sql, time, tree):
        fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in json.loads(text).items()}
        yield id, os.fsdecode(path), Evidence(**fields)
