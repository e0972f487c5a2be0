"""The notes ref: reading, writing many notes in one commit, and carrying it to and from a remote."""

import os
import re
import time
from collections.abc import Mapping

import pygit2
from pygit2.enums import FileMode

from coedit.errors import CoeditError
from coedit.git.repo import Repo
from coedit.git.run import GitError, git, start, text

REF = "refs/notes/ai"
_TRIES = 12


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


def _edit(libgit: pygit2.Repository, tree: pygit2.Object | None, edits: Mapping[str, str | None]) -> pygit2.Oid:
    builder = libgit.TreeBuilder(tree) if isinstance(tree, pygit2.Tree) else libgit.TreeBuilder()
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
        builder.insert(name, _edit(libgit, builder.get(name), inner), FileMode.TREE)
    return builder.write()


def _signature(repo: Repo) -> pygit2.Signature:
    """The user's, since a server may refuse a push of commits by anyone else."""
    try:
        return repo.libgit.default_signature
    except (KeyError, ValueError, pygit2.GitError):
        return pygit2.Signature("coedit", "coedit@localhost")


def write(repo: Repo, blobs: Mapping[str, str], merged: str | None = None) -> None:
    """Attach blobs to commits, on top of whatever another writer has done meanwhile."""
    libgit, who = repo.libgit, _signature(repo)
    for attempt in range(_TRIES):
        time.sleep(attempt * 0.005)
        tip = repo.ref(REF)
        edits: dict[str, str | None] = {}
        for commit, blob in blobs.items():
            edits |= {place: None for place in _places(commit) if repo.entry(tip, place)} | {_places(commit)[0]: blob}
        tree = _edit(libgit, libgit[tip].peel(pygit2.Tree) if tip else None, edits)
        new = libgit.create_commit(None, who, who, "Notes added by coedit\n", tree, [p for p in (tip, merged) if p])
        if move(repo, tip, str(new)):
            return
    raise CoeditError(
        f"{REF} is locked or read-only. If no git is running, remove {repo.location.common_dir}/{REF}.lock"
    )


def move(repo: Repo, old: str | None, new: str) -> bool:
    """Point the ref at `new` only if it is at `old`."""
    try:
        if old is None:  # libgit2 checks that a ref is new before it takes the lock, not under it.
            git(repo.root, "update-ref", REF, new, "")
            return True
        reference = repo.libgit.lookup_reference(REF)
        if str(reference.target) != old:
            return False
        reference.set_target(new)  # This checks the old value again, under the lock.
        return True
    except (GitError, pygit2.GitError, OSError, KeyError, ValueError):
        return False


def merge_base(repo: Repo, one: str, other: str) -> str | None:
    base = repo.libgit.merge_base(one, other)
    return str(base) if base else None


def default_remote(repo: Repo) -> str:
    """The current branch's remote, else `origin`, else the only one."""
    remotes, branch = text(repo.root, "remote").split(), text(repo.root, "branch", "--show-current")
    choices = (branch and repo.config(f"branch.{branch}.remote"), "origin", *(remotes if len(remotes) == 1 else ()))
    for choice in choices:
        if choice and choice in remotes:
            return choice
    raise CoeditError(
        f"Name a remote: {', '.join(remotes)}." if remotes else "There is no remote. Add one: git remote add"
    )


def push_address(repo: Repo, remote: str) -> str:
    """Where to fetch what a push to a remote would meet."""
    return text(repo.root, "config", "--get", f"remote.{remote}.pushurl", check=False) or remote


def download(repo: Repo, remote: str) -> str | None:
    """The tip of a remote's notes, with its objects; None if it has none. No ref of the user's changes."""
    landing = f"refs/coedit/incoming-{os.urandom(8).hex()}"
    # An empty refmap keeps a configured `+refs/notes/*:refs/notes/*` from overwriting notes not yet pushed.
    options = (
        "--refmap=",
        "--no-tags",
        "--no-filter",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--no-auto-gc",
    )
    try:
        git(repo.root, "fetch", "--quiet", *options, "--", remote, f"{REF}:{landing}")
    except GitError as error:
        if "couldn't find remote ref" not in str(error).lower():
            raise
    tip = repo.ref(landing)
    if tip:
        git(repo.root, "update-ref", "-d", landing)
    return tip


def upload(repo: Repo, remote: str, tip: str) -> str | None:
    """Push without force. Gives the remote's reason if it declines, and raises if it cannot be reached."""
    options = ("--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
    process = start(repo.root, "push", *options, "--", remote, f"{tip}:{REF}")
    out, errors = (data.decode(errors="replace") for data in process.communicate())
    if not process.returncode:
        return None
    if declined := re.search(r"^!\t.*\t(.*)", out, re.MULTILINE):
        return declined[1]
    raise GitError(f"Could not push to {remote}: {errors.strip().partition(chr(10))[0].removeprefix('fatal: ')}")
