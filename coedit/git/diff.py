"""Line diffs in memory, by the algorithm that git uses."""

from typing import NamedTuple

import pygit2
from pygit2.enums import DiffOption

_FLAGS = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC


class Hunk(NamedTuple):
    """Line indexes, from 0. An empty range still says where."""

    old: range
    new: range


def hunks(old: bytes, new: bytes, patient: bool = False) -> list[Hunk]:
    def span(start: int, count: int) -> range:
        return range(start - 1, start - 1 + count) if count else range(start, start)

    if old == new:
        return []
    patch = pygit2.Patch.create_from(
        old, new, flag=_FLAGS | DiffOption.PATIENCE if patient else _FLAGS, context_lines=0
    )
    return [Hunk(span(h.old_start, h.old_lines), span(h.new_start, h.new_lines)) for h in patch.hunks]


def unified(old: bytes, new: bytes, context: int = 3) -> str:
    """The hunks of a unified diff, without file headers, decoded for display."""
    patch = pygit2.Patch.create_from(old, new, flag=_FLAGS, context_lines=context).data
    start = patch.find(b"\n@@ ")
    return patch[start + 1 :].decode(errors="replace").replace("\r\n", "\n") if start >= 0 else ""


def blob_id(data: bytes) -> str:
    return str(pygit2.hash(data))
