"""The notes ref: reading, writing many notes in one commit, and merging another clone's."""

from collections.abc import Mapping

import pygit2
from pygit2.enums import FileMode

from coedit.errors import CoeditError
from coedit.git.repo import Repo

REF = "refs/notes/ai"


def _places(commit: str) -> list[str]:
    """Git accepts a note at any depth of fan-out."""
    return [f"{commit[:2]}/{commit[2:]}", commit, f"{commit[:2]}/{commit[2:4]}/{commit[4:]}"]


def find(repo: Repo, tip: str | None, commit: str) -> str | None:
    """The blob of a commit's note."""
    return next((entry.id for place in _places(commit) if (entry := repo.entry(tip, place))), None)


def changed(repo: Repo, old: str | None, new: str | None) -> dict[str, str]:
    """The notes that `new` adds or alters: a blob for each commit."""
    deltas = repo.deltas(old, new)
    before = {delta.path.replace("/", ""): delta.old.id for delta in deltas if delta.old}
    after = {delta.path.replace("/", ""): delta.new.id for delta in deltas if delta.new}
    return {commit: blob for commit, blob in after.items() if len(commit) == 40 and before.get(commit) != blob}


def store(repo: Repo, note: bytes) -> str:
    return str(repo.libgit.create_blob(note))


def _edit(git: pygit2.Repository, tree: pygit2.Object | None, edits: Mapping[str, str | None]) -> pygit2.Oid:
    builder = git.TreeBuilder(tree) if isinstance(tree, pygit2.Tree) else git.TreeBuilder()
    folders: dict[str, dict[str, str | None]] = {}
    for path, blob in edits.items():
        name, _, rest = path.partition("/")
        if rest:
            folders.setdefault(name, {})[rest] = blob
        elif blob:
            builder.insert(name, pygit2.Oid(hex=blob), FileMode.BLOB)
        else:
            builder.remove(name)
    for name, inner in folders.items():
        builder.insert(name, _edit(git, builder.get(name), inner), FileMode.TREE)
    return builder.write()


def write(repo: Repo, blobs: Mapping[str, str], merged: str | None = None) -> None:
    """Attach blobs to commits, on top of whatever another writer has done meanwhile."""
    git = repo.libgit
    signature = pygit2.Signature("coedit", "coedit@localhost")
    failure: Exception | None = None
    for _ in range(10):
        tip = repo.ref(REF)
        edits: dict[str, str | None] = {}
        for commit, blob in blobs.items():
            edits |= {place: None for place in _places(commit) if repo.entry(tip, place)} | {_places(commit)[0]: blob}
        tree = _edit(git, git[tip].peel(pygit2.Tree) if tip else None, edits)
        new = git.create_commit(None, signature, signature, "Notes added by coedit\n", tree, [p for p in (tip, merged) if p])
        try:
            if move(repo, tip, str(new)):
                return
        except (pygit2.GitError, OSError, ValueError) as error:
            failure = error
    raise CoeditError(f"Could not update {REF}: {failure or 'it keeps changing'}")


def move(repo: Repo, old: str | None, new: str) -> bool:
    """Point the ref at `new` only if it is at `old`. libgit2 checks that again under the ref's lock."""
    if old is None:
        repo.libgit.references.create(REF, new)
        return True
    reference = repo.libgit.lookup_reference(REF)
    if str(reference.target) == old:
        reference.set_target(new)
    return repo.ref(REF) == new


def merge_base(repo: Repo, one: str, other: str) -> str | None:
    base = repo.libgit.merge_base(one, other)
    return str(base) if base else None
