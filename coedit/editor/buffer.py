"""An open file: its text in the editor, and what the daemon says of it as it is saved."""

import io
import os
from contextlib import suppress
from typing import Any

from pygls.workspace import TextDocument

from coedit import client, locations
from coedit.editor.runs import place
from coedit.errors import CoeditError, Unreachable
from coedit.git.blame import BlameOptions
from coedit.locations import Location
from coedit.query.blame import blame_file
from coedit.results import FileLines, FileSummary, Line, Status


def _ask(location: Location, op: str, **arguments: Any) -> dict[str, Any]:
    """Typing starts the daemon, but looking does not: an idle editor must not undo `coedit daemon stop`."""
    return client.call(location, op, seconds=client.START_SECONDS, start=False, **arguments)


def status(location: Location) -> Status | None:
    with suppress(CoeditError):
        return Status.from_json(_ask(location, "status"))
    return None


class Buffer(TextDocument):
    status: Status | None = None
    """The repository's, when it was last asked for."""
    _stamp: object = None
    _saved: list[Line] | None = None

    @property
    def lines(self) -> list[str]:
        """pygls would also split at a form feed, and so apply the editor's changes to the wrong lines."""
        return io.StringIO(self.source).readlines()

    @property
    def file(self) -> str:
        return os.path.realpath(self.path)

    def find(self) -> tuple[Location, str] | None:
        """The repository and the file's name in it, if coedit is installed there."""
        location = locations.find(self.file) if self.uri.startswith("file:") else None
        name = location.relative(self.file) if location and location.installed else None
        return (location, name) if location and name else None

    def summary(self) -> FileSummary | None:
        found, changed = self.find(), self.status.changed if self.status else []
        return next((file for file in changed if found and file.path == found[1]), None)

    def placed(self) -> list[Line | None]:
        """The saved line that each line is. Empty where coedit gives the file no lines. May wait for the daemon."""
        found = self.find()
        if not found or not os.path.isfile(self.file):
            return []
        stat = os.stat(self.file)
        stamp = (stat.st_ino, stat.st_size, stat.st_ctime_ns, self.summary())  # Late evidence changes only the last.
        if stamp != self._stamp:
            try:
                self._saved = FileLines.from_json(_ask(found[0], "whose", path=found[1])).lines
            except Unreachable:
                return []
            except CoeditError:  # It is ignored, binary or too large.
                self._saved = None
            self._stamp = stamp
        return [] if self._saved is None else place(self._saved, self.lines)

    def committed(self, line: Line) -> Line | None:
        """What history says of an unchanged line."""
        with suppress(CoeditError, OSError):
            if found := self.find():
                return blame_file(*found, BlameOptions(ranges=[(line.line, line.line)]))[0].lines[0]
        return None
