"""The queries that the daemon answers, and that a client answers for itself when the daemon is out of reach."""

import json
from collections.abc import Iterable
from typing import Any

from coedit.locations import Location
from coedit.query.status import status
from coedit.query.view import View
from coedit.query.whose import file_lines
from coedit.results import Daemon


def answer(
    location: Location,
    op: str,
    arguments: dict[str, Any],
    warnings: Iterable[str],
    daemon: Daemon | None = None,
    fresh: bool = False,
) -> dict[str, Any]:
    """The result as JSON has it."""
    with View.open(location, fresh, warnings) as view:
        if op == "whose":
            found = file_lines(view, arguments["path"])
            lines = [{**vars(line), "agent": line.agent and vars(line.agent)} for line in found.lines]
            return {"path": found.path, "lines": lines, "warnings": view.warnings}
        result: dict[str, Any] = json.loads(json.dumps(status(view, daemon or Daemon(False)), default=vars))
        return result
