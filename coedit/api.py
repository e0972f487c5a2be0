"""The public functions. Each first takes in the changes made before it, and raises CoeditError for bad input."""

import json
import os
from collections.abc import Mapping
from typing import Any

from coedit import client
from coedit.locations import require, require_file
from coedit.query.ask import ask
from coedit.results import Change, FileLines, Reply, Status

PathLike = str | os.PathLike[str]


def send_event(event: Mapping[str, Any]) -> Reply:
    """Report one generic event. With no repository, no install or no answer in time, the reply is `allow`."""
    out = client.deliver("generic", dict(event))
    if out is None:
        from coedit.events import parse

        parse(event)
    return Reply(**json.loads(out or "{}"))


def whose(path: PathLike, *, cwd: PathLike = ".") -> FileLines:
    """The origin of each uncommitted line of a file; the other lines are `unchanged`."""
    location, name = require_file(os.fspath(path), os.fspath(cwd), installed=True)
    return FileLines.from_json(ask(location, "whose", path=name))


def status(*, cwd: PathLike = ".") -> Status:
    """The changed files, the footer, and whatever needs attention."""
    return Status.from_json(ask(require(os.fspath(cwd), installed=True), "status"))


def blame(path: PathLike, *, rev: str | None = None, cwd: PathLike = ".") -> FileLines:
    """The origin of every line of a file, history included. Needs no install."""
    from coedit.git.blame import BlameOptions
    from coedit.query.blame import blame_file

    location, name = require_file(os.fspath(path), os.fspath(cwd))
    return blame_file(location, name, BlameOptions(rev=rev))[0]


def log(path: PathLike | None = None, *, limit: int = 50, diffs: bool = False, cwd: PathLike = ".") -> list[Change]:
    """The latest recorded changes, newest first, of one file or of all."""
    from coedit.query.log import changes
    from coedit.query.view import View

    location, name = require_file(os.fspath(path or "."), os.fspath(cwd), installed=True)
    with View.current(location) as view:
        return changes(view, name if path else "", limit, diffs)
