"""Between a file's bytes on disk and its bytes in git: line ends, clean and smudge filters."""

import os
import tempfile
from collections.abc import Iterable
from enum import Enum, auto

from coedit.git.repo import Repo
from coedit.git.run import GitError, fields, git, terminated

_ATTRIBUTES = ("text", "eol", "filter", "ident", "working-tree-encoding")


class Conversion(Enum):
    NONE = auto()
    LINE_ENDS = auto()
    FILTER = auto()
    LFS = auto()


def attributes(root: str, names: Iterable[str], paths: Iterable[str]) -> dict[str, dict[str, str]]:
    """Each path's attributes, without the unspecified ones."""
    found: dict[str, dict[str, str]] = {path: {} for path in paths}
    words = fields(git(root, "check-attr", "--stdin", "-z", *names, stdin=terminated(found))) if found else []
    for path, name, value in zip(words[::3], words[1::3], words[2::3], strict=True):
        if value != "unspecified":
            found[path][name] = value
    return found


class Filters:
    """Remembers what git said of each path. Make a new one when attributes or configuration change."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._known: dict[str, Conversion] = {}
        self._folders: dict[str, bool] = {}
        self._autocrlf = (repo.config("core.autocrlf") or "false").lower() not in ("false", "no", "off", "0")
        home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        shared = (f"{repo.location.common_dir}/info/attributes", f"{home}/git/attributes", "/etc/gitattributes")
        self._everywhere = bool(repo.config("core.attributesfile")) or any(map(os.path.exists, shared))

    def _may_have_attributes(self, path: str) -> bool:
        folder = path.rpartition("/")[0]
        if folder not in self._folders:
            above = self._may_have_attributes(folder) if folder else self._everywhere
            self._folders[folder] = above or os.path.exists(f"{self.repo.root}/{folder}/.gitattributes")
        return self._folders[folder]

    def learn(self, paths: Iterable[str]) -> None:
        """Ask git about many paths at once."""
        new = [path for path in paths if path not in self._known]
        found = attributes(self.repo.root, _ATTRIBUTES, filter(self._may_have_attributes, new))
        for path in new:
            said = found.get(path, {})
            if said.get("filter") == "lfs":
                self._known[path] = Conversion.LFS
            elif any(said.get(name, "unset") != "unset" for name in _ATTRIBUTES[2:]):
                self._known[path] = Conversion.FILTER
            elif said.get("text") != "unset" and (self._autocrlf or "text" in said or "eol" in said):
                self._known[path] = Conversion.LINE_ENDS
            else:
                self._known[path] = Conversion.NONE

    def conversion(self, path: str) -> Conversion:
        if path not in self._known:
            self.learn([path])
        return self._known[path]

    def clean(self, path: str, data: bytes, committed: bytes | None) -> bytes:
        """What `git add` would store, given what is committed now."""
        conversion = self.conversion(path)
        if conversion is Conversion.LINE_ENDS and b"\0" not in data and b"\r\n" not in (committed or b""):
            return data.replace(b"\r\n", b"\n")
        if conversion is not Conversion.FILTER:
            return data
        try:
            # Git only hands over cleaned content as an object, and ours must stay out of the repository's.
            with tempfile.TemporaryDirectory() as objects:
                env = {"GIT_OBJECT_DIRECTORY": objects}
                id = git(self.repo.root, "hash-object", "-w", "--stdin", f"--path={path}", stdin=data, env=env)
                return git(self.repo.root, "cat-file", "blob", id.decode().strip(), env=env)
        except GitError:
            return data

    def smudge(self, path: str, id: str, data: bytes) -> bytes:
        """What a checkout of a blob would write."""
        conversion = self.conversion(path)
        if conversion is Conversion.NONE or (conversion is Conversion.LINE_ENDS and not self._writes_crlf(path)):
            return data
        try:
            return git(self.repo.root, "cat-file", "--filters", f"--path={path}", id)
        except GitError:
            return data

    def _writes_crlf(self, path: str) -> bool:
        """Saves a process for each file where, as in most checkouts, the file on disk has plain line ends."""
        try:
            descriptor = os.open(f"{self.repo.root}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            with open(descriptor, "rb") as file:
                return b"\r\n" in (file.read(4096) or b"")
        except OSError:
            return self._autocrlf
