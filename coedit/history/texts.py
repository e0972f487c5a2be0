"""A file as a commit has it, with a mark for each line."""

from coedit.attribution.lines import split
from coedit.attribution.marks import Text, mark
from coedit.attribution.windows import Verdict
from coedit.git.disk import Kind, kind_of
from coedit.git.repo import SYMLINK, Repo
from coedit.results import Origin
from coedit.store import commits, verdicts, versions
from coedit.store.database import Store


def blob_lines(repo: Repo, commit: str | None, path: str, limit: int) -> list[bytes]:
    entry = repo.entry(commit, path)
    data = repo.blob(entry.id, limit) if entry and entry.mode != SYMLINK else None
    return split(data) if data and kind_of(data) is Kind.TEXT else []


def known_text(repo: Repo, store: Store, commit: str | None, path: str) -> versions.Body | None:
    entry = repo.entry(commit, path)
    known = entry and versions.with_blob(store, repo.location.name, path, entry.id)
    return versions.body(store, known) if known else None


def committed_text(repo: Repo, store: Store, commit: str, path: str, limit: int) -> Text:
    """The marks that this content had in the tree, if it was seen there; else marks that leave it to history."""
    if known := known_text(repo, store, commit, path):
        return known
    lines = blob_lines(repo, commit, path, limit)
    if not lines:
        return Text()
    id = verdicts.add(store, repo.location.name, path, Verdict(Origin.UNKNOWN, action="git", commit=commit, path=path))
    marks = list(range(mark(id, 1), mark(id, len(lines) + 1)))
    for line, recorded in commits.marks(store, commit, path).items():
        marks[line - 1] = recorded
    return Text(lines, marks)
