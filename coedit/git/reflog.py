"""HEAD's reflog, read from a stored position."""

import os
import re
from dataclasses import dataclass

from coedit.locations import Location

_ROW = re.compile(rb"([0-9a-f]{40}) ([0-9a-f]{40}) .*? (\d+) [+-]\d{4}(?:\t(.*))?")
_NO_NEW_COMMIT = re.compile(
    r"(checkout|reset|clone|branch|initial pull|[^:]*\((start|finish|abort|reset)\)|[^:]* finished|am --abort)(:|$)"
    r"|.*: fast-forward( \(.*\))?$|rebase: (checkout|aborting)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Move:
    """One movement of HEAD."""

    old: str | None
    new: str
    time: int
    message: str

    @property
    def action(self) -> str:
        return self.message.partition(":")[0]

    @property
    def plain(self) -> bool:
        """A `git commit`, which brings no text."""
        return self.action in ("commit", "commit (initial)", "commit (amend)")

    @property
    def from_tree(self) -> bool:
        """The commit holds what someone staged, not only what git computed."""
        return self.action.startswith("commit") or self.action.endswith("(continue)")

    @property
    def may_commit(self) -> bool:
        return self.from_tree or bool(self.message and not _NO_NEW_COMMIT.match(self.message))


@dataclass(frozen=True)
class Position:
    offset: int = 0
    row: bytes = b""


def _parse(row: bytes) -> Move | None:
    found = _ROW.fullmatch(row.rstrip(b"\n"))
    if not found:
        return None
    old = found[1].decode() if found[1].strip(b"0") else None
    return Move(old, found[2].decode(), int(found[3]), (found[4] or b"").decode(errors="replace"))


def _rows(file: str, offset: int = 0) -> list[bytes]:
    try:
        with open(file, "rb") as log:
            log.seek(offset)
            return [row for row in log if row.endswith(b"\n")]
    except FileNotFoundError:
        return []


def read(location: Location, position: Position) -> tuple[list[Move], Position]:
    """The moves after a position, and the position after them."""
    file = os.path.join(location.git_dir, "logs", "HEAD")
    rows = _rows(file, position.offset - len(position.row))
    offset = position.offset - len(position.row)
    if not position.row:
        new = rows
    elif rows[:1] == [position.row]:
        new = rows[1:]
    else:  # `git reflog expire` rewrote the file.
        rows, offset, last = _rows(file), 0, _parse(position.row)
        if position.row in rows:
            new = rows[len(rows) - rows[::-1].index(position.row) :]
        else:
            new = [row for row in rows if (move := _parse(row)) and last and move.time >= last.time]
    after = Position(offset + sum(map(len, rows)), rows[-1]) if rows else Position()
    return [move for move in map(_parse, new) if move], after


def of_ref(location: Location, ref: str) -> list[Move]:
    return [move for move in map(_parse, _rows(os.path.join(location.common_dir, "logs", ref))) if move]
