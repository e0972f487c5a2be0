"""The latest calls that the guard spoke up about, and the latest events that were missed."""

import json
import time
from typing import Any, Literal

from coedit.store.database import Store
from coedit.store.verdicts import dumps

KEPT = 1000
Kind = Literal["block", "missed"]


def add(store: Store, kind: Kind, data: Any) -> None:
    id = store.run("INSERT INTO incidents VALUES (NULL, ?, ?, ?)", kind, time.time(), dumps(data))
    store.run("DELETE FROM incidents WHERE id <= ?", id - KEPT)


def of_last_day(store: Store, kind: Kind) -> list[Any]:
    """Newest first."""
    rows = store.all(
        "SELECT data FROM incidents WHERE kind = ? AND time > ? ORDER BY id DESC", kind, time.time() - 86400
    )
    return [json.loads(data) for (data,) in rows]
