"""A repository's commits, trees and blobs, and what git says of its working tree."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import pygit2
from pygit2.enums import ObjectType, RepositoryOpenFlag

from coedit.errors import CoeditError
from coedit.git.run import GitError, fields, git, terminated, text
from coedit.locations import Location

SYMLINK = 0o120000

# libgit2 would keep 256 MB of objects, yet no tree over 4 kB, and every look-up of a path goes through the trees.
pygit2.settings.cache_max_size(8 << 20)
pygit2.settings.cache_object_limit(ObjectType.TREE, 2 << 20)


class Entry(NamedTuple):
    id: str
    mode: int


class Delta(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


@dataclass(frozen=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    author: str
    author_time: int
    committer: str
    time: int
    message: str


def _entry(item: pygit2.Object | None) -> Entry | None:
    return Entry(str(item.id), int(item.filemode or 0)) if isinstance(item, pygit2.Blob) else None


def _identity(signature: pygit2.Signature) -> str:
    return (b"%s <%s>" % (signature.raw_name, signature.raw_email)).decode(errors="replace")


def _deltas(old: pygit2.Object | None, new: pygit2.Object | None, path: str) -> Iterator[Delta]:
    """Unlike libgit2's diff, this skips equal subtrees, so it costs what changed."""
    delta = Delta(path, _entry(old), _entry(new))
    if delta.old != delta.new:
        yield delta
    if not (isinstance(old, pygit2.Tree) or isinstance(new, pygit2.Tree)):
        return
    before, after = ({e.raw_name or b"": e for e in t} if isinstance(t, pygit2.Tree) else {} for t in (old, new))
    for name in before | after:
        a, b = before.get(name), after.get(name)
        if a is None or b is None or a.id != b.id or a.filemode != b.filemode:
            yield from _deltas(a, b, f"{path}/{os.fsdecode(name)}" if path else os.fsdecode(name))


class Repo:
    def __init__(self, location: Location) -> None:
        self.location, self.root = location, location.root
        try:
            self.libgit = pygit2.Repository(location.git_dir, RepositoryOpenFlag.NO_SEARCH)
        except (pygit2.GitError, ValueError, OSError) as error:
            raise CoeditError(self._refusal(error)) from None
        if self.config("extensions.objectformat") not in (None, "sha1") or self.config("extensions.refstorage"):
            raise CoeditError(self._refusal(None))
        self._tree = lru_cache(16)(self._load_tree)

    def _refusal(self, error: Exception | None) -> str:
        extensions = text(self.root, "config", "--get-regexp", "^extensions[.]", check=False)
        if "sha256" in extensions:
            return "coedit cannot open a SHA-256 repository, because libgit2 cannot. Use one with SHA-1 ids."
        if "reftable" in extensions:
            return "coedit cannot open a reftable repository. Convert it with: git refs migrate --ref-format=files"
        return f"libgit2 cannot open the git repository {self.root}: {error}"

    def config(self, name: str) -> str | None:
        return str(self.libgit.config[name]) if name in self.libgit.config else None

    def ref(self, name: str) -> str | None:
        try:
            return str(self.libgit.lookup_reference(name).resolve().target)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def head(self) -> str | None:
        return self.ref("HEAD")

    def resolve(self, rev: str) -> str:
        found = text(self.root, "rev-parse", "--verify", "-q", "--end-of-options", f"{rev}^{{commit}}", check=False)
        if len(found) != 40:
            raise CoeditError(f"{rev} is not a commit in this repository.")
        return found

    def rev_list(self, *revisions: str, options: Iterable[str] = ()) -> list[str]:
        return text(self.root, "rev-list", *options, "--end-of-options", *revisions, "--").split()

    def commit(self, id: str) -> Commit | None:
        found = self.libgit.get(id)
        if not isinstance(found, pygit2.Commit):
            return None
        return Commit(
            id, tuple(map(str, found.parent_ids)), _identity(found.author), found.author.time,
            _identity(found.committer), found.commit_time, found.raw_message.decode(errors="replace"),
        )  # fmt: skip

    def reaches(self, tip: str, commit: str) -> bool:
        return tip == commit or (self.has(commit) and self.libgit.descendant_of(tip, commit))

    def by_author_time(self, since: int) -> dict[int, list[str]]:
        """The commits of every branch and reflog that were made since about then, newest first."""
        refs = ("--branches", "--remotes", "--tags", "--reflog", "--ignore-missing", "FETCH_HEAD")
        options = ("--format=%at %H", "--max-count=50000", f"--max-age={max(since - 86400, 0)}")
        found: dict[int, list[str]] = {}
        for row in text(self.root, "rev-list", *options, *refs, "--", check=False).splitlines():
            if row[:1].isdigit():
                found.setdefault(int(row.split()[0]), []).append(row.split()[1])
        return found

    def _load_tree(self, commit: str | None) -> pygit2.Tree | None:
        found = self.libgit.get(commit) if commit else None
        return found.peel(pygit2.Tree) if isinstance(found, pygit2.Commit | pygit2.Tag) else None

    def _at(self, commit: str | None, path: str) -> pygit2.Object | None:
        tree = self._tree(commit)
        try:
            return tree[path] if tree is not None and path else tree
        except (KeyError, ValueError):
            return None

    def entry(self, commit: str | None, path: str) -> Entry | None:
        return _entry(self._at(commit, path))

    def blob_id(self, commit: str | None, path: str) -> str:
        """Empty if the commit has no file there."""
        entry = self.entry(commit, path)
        return entry.id if entry else ""

    def holds(self, commit: str | None, path: str) -> bool:
        """Whether the commit has a file or a folder there."""
        return self._at(commit, path) is not None

    def files_under(self, commit: str | None, path: str) -> list[str]:
        return [delta.path for delta in _deltas(None, self._at(commit, path), path)]

    def deltas(self, old: str | None, new: str | None) -> list[Delta]:
        return [] if old == new else list(_deltas(self._tree(old), self._tree(new), ""))

    def has(self, id: str) -> bool:
        return self.libgit.odb.exists(id)

    def blob(self, id: str, limit: int) -> bytes | None:
        """None if it is over the limit, or if a partial clone cannot fetch it."""
        with suppress(KeyError):
            return self.libgit.odb.read(id)[1] if self.libgit.odb.read_header(id)[1] <= limit else None
        with suppress(GitError):
            data = git(self.root, "cat-file", "blob", id, env={"GIT_TERMINAL_PROMPT": "0"})
            return data if len(data) <= limit else None
        return None

    def written_at(self, id: str) -> int:
        """When git last stored an object, in nanoseconds; 0 once it is packed."""
        try:
            return os.stat(os.path.join(self.location.common_dir, "objects", id[:2], id[2:])).st_mtime_ns
        except OSError:
            return 0

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those that the ignore rules match, tracked or not. A folder ends with a slash."""

        def suspect(path: str) -> bool:
            try:
                return self.libgit.path_is_ignored(path)
            except (UnicodeError, pygit2.GitError):
                return True

        # libgit2 drops a `!rule` whose subject is ignored by another file, so git has the last word.
        suspects = terminated(f"./{path.rstrip('/')}" for path in paths if suspect(path))
        found = suspects and git(self.root, "check-ignore", "--no-index", "--stdin", "-z", stdin=suspects, check=False)
        return {path[2:] for path in fields(found)}

    def index(self, *paths: str) -> dict[str, tuple[str, bool]]:
        """Each staged path's blob, and whether a sparse checkout leaves it out."""
        rows = fields(git(self.root, "--literal-pathspecs", "ls-files", "-stz", "--", *paths))
        return {path: (head.split()[2], head[0] == "S") for head, _, path in (row.partition("\t") for row in rows)}


def status(root: str, *paths: str) -> dict[str, bool]:
    """The paths that differ from HEAD or the index, and whether each is tracked. Safe from any thread."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
    rows = fields(git(root, "--literal-pathspecs", "status", *options, "--", *paths))
    return {row[3:]: row[0] != "?" for row in rows}
