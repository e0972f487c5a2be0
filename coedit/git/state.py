"""What git's own files say of an operation that is under way."""

import os
import re

from coedit.git import reflog
from coedit.git.repo import Repo
from coedit.locations import Location, follow

MERGE_FILES = ("MERGE_MSG", "SQUASH_MSG", "AUTO_MERGE")
"""Written after the files of every merge, even of one that names no source. Applying a stash writes only the last."""


def _ids(location: Location, name: str, pattern: bytes = rb"^([0-9a-f]{40})") -> list[str]:
    try:
        with open(os.path.join(location.git_dir, name), "rb") as file:
            return [id.decode() for id in re.findall(pattern, file.read(1 << 20), re.MULTILINE)]
    except OSError:
        return []


def rebasing(location: Location) -> bool:
    return any(os.path.exists(os.path.join(location.git_dir, name)) for name in ("rebase-merge", "rebase-apply/onto"))


def rebased_tip(location: Location) -> str | None:
    """The commit that the branch being rebased pointed to."""
    return next(iter(_ids(location, "rebase-merge/orig-head") + _ids(location, "rebase-apply/orig-head")), None)


def incoming(repo: Repo) -> list[str]:
    """The commits whose text an unfinished merge, pick, revert or squash has put in the tree."""
    location = repo.location
    present = set(os.listdir(location.git_dir))
    names = ["MERGE_HEAD", "CHERRY_PICK_HEAD"] + (
        ["REBASE_HEAD"] if "REBASE_HEAD" in present and rebasing(location) else []
    )
    found = [id for name in names if name in present for id in _ids(location, name)]
    if "SQUASH_MSG" in present:
        found += _ids(location, "SQUASH_MSG", rb"^commit ([0-9a-f]{40})")
    if "REVERT_HEAD" in present:
        found += [parent for id in _ids(location, "REVERT_HEAD") if (c := repo.commit(id)) for parent in c.parents]
    return found


def merged_at(location: Location) -> int:
    """When git last finished writing the files of a merge that is not yet committed, in nanoseconds; else 0."""
    files = (os.path.join(location.git_dir, name) for name in MERGE_FILES)
    try:
        return max((os.stat(file).st_mtime_ns for file in files if os.path.exists(file)), default=0)
    except FileNotFoundError:
        return 0


def stashed(repo: Repo) -> list[str]:
    """The commits that hold stashed text: each stash, its untracked files, and an autostash."""
    location = repo.location
    ids = [move.new for move in reflog.of_ref(location, "refs/stash")]
    ids += [
        id
        for name in ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
        for id in _ids(location, name)
    ]
    return [held for id in ids if (commit := repo.commit(id)) for held in (id, *commit.parents[1:])]


def worktrees(location: Location) -> list[str]:
    """The folders of the repository's working trees, as far as git's records say."""
    common = location.common_dir
    roots = [os.path.dirname(common)] if os.path.basename(common) == ".git" else []
    linked = os.path.join(common, "worktrees")
    pointers = [f"{linked}/{name}/gitdir" for name in os.listdir(linked)] if os.path.isdir(linked) else []
    return roots + [os.path.dirname(follow(pointer)) for pointer in pointers if os.path.isfile(pointer)]
