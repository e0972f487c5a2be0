"""Git's own commands, for what libgit2 does slowly, wrongly or not at all."""

import os
import subprocess
from collections.abc import Iterable, Mapping

from coedit.errors import CoeditError

# Git sets these for a hook. They would point our commands at a temporary index or at another worktree.
INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY")


class GitError(CoeditError):
    pass


def start(folder: str, *arguments: str, env: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    clean = {name: value for name, value in os.environ.items() if name not in INHERITED}
    try:
        return subprocess.Popen(
            ["git", "-C", folder, *arguments],
            env={**clean, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        )  # fmt: skip
    except FileNotFoundError:
        raise CoeditError("git is not on PATH. Install git.") from None


def finish(process: subprocess.Popen[bytes], stdin: bytes = b"", check: bool = True) -> bytes:
    out, err = process.communicate(stdin)
    if check and process.returncode:
        rows = err.decode(errors="replace").strip().splitlines() or [f"exit status {process.returncode}"]
        cause = next((row for row in rows if row.startswith(("fatal: ", "error: "))), rows[-1])
        raise GitError(f"git: {cause.removeprefix('fatal: ').removeprefix('error: ')}")
    return out


def git(
    folder: str, *arguments: str, stdin: bytes = b"", check: bool = True, env: Mapping[str, str] | None = None
) -> bytes:
    return finish(start(folder, *arguments, env=env), stdin, check)


def text(folder: str, *arguments: str, check: bool = True) -> str:
    return os.fsdecode(git(folder, *arguments, check=check)).rstrip("\n")


def fields(output: bytes) -> list[str]:
    """The output of a command run with -z."""
    return os.fsdecode(output).split("\0")[:-1]


def terminated(paths: Iterable[str]) -> bytes:
    """Input for a command run with --stdin -z."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
