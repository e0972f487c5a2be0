"""The origin of every line of a file: git says where each was added, and history or the store says by whom."""

import os
from contextlib import closing
from typing import TYPE_CHECKING

from coedit.errors import CoeditError
from coedit.git.blame import Birth, Blame, BlameOptions
from coedit.git.run import GitError
from coedit.locations import Location
from coedit.results import FileLines, Line

if TYPE_CHECKING:
    from coedit.query.view import View


def _content(view: "View", path: str, rev: str | None) -> bytes | None:
    """The file as git holds it, or would. None if it is over the limit."""
    from coedit.git.filters import Filters
    from coedit.git.repo import SYMLINK

    repo, limit = view.repo, view.settings.maxFileBytes
    if rev is not None:
        entry = repo.entry(repo.resolve(rev), path)
        if entry is None or entry.mode == SYMLINK:
            raise CoeditError(f"{path or '.'} is not a regular file in {rev}.")
        return repo.blob(entry.id, limit)
    with open(os.path.join(repo.root, path), "rb") as file:
        data = file.read(limit + 1)
    return Filters(repo).clean(path, data, None) if len(data) <= limit else None


def _numbers(path: str, length: int, options: BlameOptions) -> list[int]:
    for first, _ in options.ranges:
        if first > length:
            raise CoeditError(f"{path} has no line {first}: it ends at line {length}.")
    spans = options.ranges or [(1, length)]
    return sorted({number for first, last in spans for number in range(first, min(last, length) + 1)})


def _births(view: "View", blame: Blame, path: str, options: BlameOptions) -> dict[int, Birth]:
    try:
        return blame.births()
    except GitError:
        head = view.repo.head()
        if options.rev is None and not view.repo.entry(head, path) and not (head and view.repo.index(path)):
            return {}  # Git does not know the file, so no line of it is committed.
        raise


def blame_file(location: Location, path: str, options: BlameOptions) -> tuple[FileLines, list[str]]:
    """The lines, and warnings. Git is at work while the libraries load, hence the late imports."""
    file = os.path.join(location.root, path)
    if options.rev is None and (os.path.islink(file) or not os.path.isfile(file)):
        cause = "is not a regular file." if os.path.lexists(file) else "does not exist. For an old file, give --rev."
        raise CoeditError(f"{path or '.'} {cause}")
    if options.rev is not None and options.rev[:1] in ("", "-", "^"):
        raise CoeditError(f"'{options.rev}' is not a commit in this repository.")
    with closing(Blame(location.root, path, options)) as blame:
        from coedit.attribution import lines as text
        from coedit.query.view import View

        with View.current(location) as view:
            data = _content(view, path, options.rev)
            if data is None:
                limit = view.settings.maxFileBytes
                raise CoeditError(
                    f"{path} is over the limit of {limit:,} bytes. Raise it: coedit config maxFileBytes N"
                )
            if text.is_binary(data):
                raise CoeditError(f"{path} is binary (or UTF-16), so git gives it no lines.")
            rows = text.split(data)
            numbers = _numbers(path, len(rows), options)
            births = {n: birth for n, birth in _births(view, blame, path, options).items() if birth.commit}
            uncommitted = [number for number in numbers if number not in births]
            working = view.working(path, uncommitted) if uncommitted else {}
            lines = []
            for number in numbers:
                commit, name, line = births.get(number, (None, path, number))
                author = view.authors.added(commit, name, line) if commit else working[number]
                shown = text.display(rows[number - 1])
                lines.append(Line(number, author.origin, shown, author.agent, author.observed, author.time, commit))
            return FileLines(path, lines), list(dict.fromkeys([*view.warnings, *view.authors.warnings]))
