"""A host's tool call, as the fields of the generic tool events."""

import os
import re
from collections.abc import Callable

from coedit.hosts import MISREAD, Json

Parts = list[Json]
"""What one call does. Empty for a tool that touches no file; two parts for a patch that both edits and replaces."""

UNFAMILIAR: Parts = [{"tool": "other"}]
"""A known tool whose arguments are not as expected."""

_PATH = re.compile(r"[^\0\n]{1,1000}")
_HEADER = re.compile(r"\s*\*\*\* (Add File|Update File|Delete File|Move to): (.*\S)")


def lenient(translate: Callable[[Json], Parts]) -> Callable[[Json], Parts]:
    """A host that changes a tool's arguments still gets a window, or its lines would pass for the user's."""

    def parts(payload: Json) -> Parts:
        try:
            found = translate(payload)
        except MISREAD:
            return UNFAMILIAR
        texts = [text for part in found for text in (*part.get("paths", ()), *(part.get("new_text") or ()))]
        return found if all(isinstance(text, str) for text in texts) else UNFAMILIAR

    return parts


def read(path: str, first: int | None = None, count: int | None = None) -> Parts:
    if not first and not count:
        return [{"tool": "read", "paths": [path]}]
    first = max(int(first or 1), 1)
    return [{"tool": "read", "paths": [path], "range": [first, first + int(count or 2**31) - 1]}]


def edit(path: str, *new_text: str) -> Parts:
    return [{"tool": "edit", "paths": [path], "new_text": list(new_text) or None}]


def write(path: str, *new_text: str) -> Parts:
    return [{"tool": "write", "paths": [path], "new_text": list(new_text) or None}]


def shell(command: str, cwd: str = "", folder: str | None = None) -> Parts:
    """`folder` is where the call asks to be run, from the session's `cwd`."""
    return [{"tool": "shell", "command": command, **({"cwd": os.path.join(cwd, folder)} if folder else {})}]


def other(name: str, given: object = None) -> Parts:
    """A tool that coedit does not know may write anywhere. Its own tools, under any host's prefix, do not."""
    if name.endswith(("coedit_whose", "coedit_changes")):
        return []
    named = [given.get(key) for key in ("path", "file_path", "filePath")] if isinstance(given, dict) else []
    return [{"tool": "other", "paths": [path for path in named if isinstance(path, str) and _PATH.fullmatch(path)]}]


def patch(text: str) -> Parts:
    """A patch in the `*** Begin Patch` format. To add, delete or move onto a file replaces all of it."""
    edited: Json = {"tool": "edit", "paths": [], "new_text": [""]}
    written: Json = {"tool": "write", "paths": [], "new_text": [""]}
    part, adding, updating = edited, False, False
    for line in text.split("\n"):
        if (header := _HEADER.match(line)) and not (updating and line.startswith(" ")):  # Else it is context.
            updating = header[1] in ("Update File", "Move to")
            part = edited if header[1] == "Update File" else written
            part["paths"].append(header[2])
        elif line.startswith("+"):
            part["new_text"].append((part["new_text"].pop() if adding else "") + line[1:] + "\n")
        adding = line.startswith("+")
    return [part for part in (edited, written) if part["paths"]] or other("apply_patch")
