"""Git's diff as text, and where the sides of a diff are."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from coedit.errors import CoeditError
from coedit.git.run import GitError, git, text

# Whatever the user has configured, the output is a plain patch of the whole tree's paths.
_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--submodule=short")
_PREFIXES = ("--src-prefix=a/", "--dst-prefix=b/")


def ends(root: str, revisions: str) -> tuple[list[str], list[str]]:
    """The commits that a revision or range includes, and as `^id` those that it leaves out."""
    with suppress(GitError):
        if revisions and not revisions.startswith("-"):
            found = text(root, "rev-parse", revisions, "--").split()[:-1]
            if included := [id for id in found if id[0] != "^"]:
                git(root, "cat-file", "-e", f"{included[0]}^{{tree}}")
                return included, [id for id in found if id[0] == "^"]
    raise CoeditError(f"'{revisions}' is not a commit or a range here. Give one such as main..HEAD")


def empty_tree(root: str) -> str:
    return text(root, "hash-object", "-t", "tree", "--stdin")


def diff(folder: str, arguments: Sequence[str], paths: Sequence[str], limit: int, index: str | None = None) -> bytes:
    """Paths are relative to `folder`. Files over the limit count as binary."""
    settings = ("-c", "core.quotePath=false", "-c", f"core.bigFileThreshold={limit}")
    env = {"GIT_INDEX_FILE": index} if index else {}
    return git(folder, *settings, "diff", *_PLAIN, *_PREFIXES, *arguments, "--", *paths, env=env)


def working_diff(folder: str, git_dir: str, arguments: Sequence[str], paths: Sequence[str], limit: int) -> bytes:
    """With the untracked files, since that is how an agent leaves a new one. The real index is not touched."""
    with tempfile.TemporaryDirectory() as scratch:
        index = os.path.join(scratch, "index")
        with suppress(FileNotFoundError):
            shutil.copy2(os.path.join(git_dir, "index"), index)
        add = ("-c", "core.splitIndex=false", "-c", "core.hooksPath=/dev/null", "add", "-N", "--ignore-errors", ":/")
        git(folder, *add, check=False, env={"GIT_INDEX_FILE": index})
        return diff(folder, arguments, paths, limit, index)


def expand(root: str, abbreviation: str, kind: str) -> str | None:
    """The full id of a `blob` or a `commit`, if the repository has it."""
    return text(root, "rev-parse", "--verify", "-q", f"{abbreviation}^{{{kind}}}", check=False) or None


def commits_changing(root: str, blob: str, path: str) -> list[str]:
    """Those that put the blob at the path or took it away, on any branch, newest first."""
    search = ("log", "--all", "-m", "--no-patch", "--no-show-signature", "--format=%H", f"--find-object={blob}")
    return text(root, "--literal-pathspecs", *search, "--", path, check=False).split()


def ref_names(root: str) -> list[str]:
    return text(root, "rev-parse", "--symbolic", "--branches", "--remotes", "--tags", check=False).split()
