"""A host's tool call, as the fields of the generic tool events."""

import re

from coedit.hosts import Json

Parts = list[Json]
"""What one call does. Empty for a tool that touches no file; two parts for a patch that both edits and replaces."""

_HEADER = re.compile(r"\s*\*\*\* (Add File|Update File|Delete File|Move to): (.*\S)")


def read(path: str, first: int | None = None, count: int | None = None) -> Parts:
    if not first and not count:
        return [{"tool": "read", "paths": [path]}]
    first = max(int(first or 1), 1)
    return [{"tool": "read", "paths": [path], "range": [first, first + int(count or 2**31) - 1]}]


def edit(path: str, *new_text: str) -> Parts:
    return [{"tool": "edit", "paths": [path], "new_text": list(new_text) or None}]


def write(path: str, *new_text: str) -> Parts:
    return [{"tool": "write", "paths": [path], "new_text": list(new_text) or None}]


def shell(command: str) -> Parts:
    return [{"tool": "shell", "command": command}]


def other(name: str) -> Parts:
    """A tool that coedit does not know may write anywhere. Its own tools, under any host's prefix, do not."""
    return [] if name.endswith(("coedit_whose", "coedit_changes")) else [{"tool": "other"}]


def patch(text: str) -> Parts:
    """A patch in the `*** Begin Patch` format. To add, delete or move onto a file replaces all of it."""
    edited: Json = {"tool": "edit", "paths": [], "new_text": [""]}
    written: Json = {"tool": "write", "paths": [], "new_text": [""]}
    part, adding = edited, False
    for line in text.split("\n"):
        if header := _HEADER.match(line):
            part = edited if header[1] == "Update File" else written
            part["paths"].append(header[2])
        elif line.startswith("+"):
            part["new_text"].append((part["new_text"].pop() if adding else "") + line[1:] + "\n")
        adding = line.startswith("+")
    return [part for part in (edited, written) if part["paths"]] or other("apply_patch")
