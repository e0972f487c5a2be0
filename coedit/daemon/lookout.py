"""Where a worktree may have changed: from the watcher where it can be trusted, else by asking git."""

import logging
import os
import re
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from coedit.daemon.watcher import Watcher
from coedit.git import disk, repo, state
from coedit.git.repo import Repo

_RETRY_SECONDS = 300
_REMOTE = re.compile(r"nfs.*|cifs|smb.*|9p|drvfs|v9fs|virtiofs|vboxsf|prl_fs|afs|ceph|lustre|fakeowner|fuse\..*")
_SWAP = re.compile(r"\.(.+)\.sw[a-px]|\.#(.+)|#(.+)#|(.+)___jb_(?:tmp|old)___|\.(.+)\.kate-swp|(.+)~")
_OURS = re.compile(r"\.coedit-\w{8}")

log = logging.getLogger(__name__)


@dataclass
class Hint:
    recreated: bool = True
    """The file may have been made anew, as git makes files, and not only written to."""
    scanned: bool = False
    """Only a scan found it."""
    tracked: bool = False


def unwatchable(root: str) -> str | None:
    """Why inotify would not see every change there."""
    if sys.platform != "linux":
        return "the barrier needs inotify"
    with open("/proc/self/mounts", errors="surrogateescape") as table:
        mounts = [(row.split()[1].replace("\\040", " ").rstrip("/") + "/", row.split()[2]) for row in table]
    holding = [mount for mount in reversed(mounts) if f"{root}/".startswith(mount[0])]
    kind = max(holding, key=lambda mount: len(mount[0]), default=("", ""))[1]
    return f"the tree is on a {kind} mount" if _REMOTE.fullmatch(kind) else None


def swapped_file(path: str) -> str | None:
    """The file that an editor keeps this swap or lock file for."""
    folder, slash, name = path.rpartition("/")
    found = _SWAP.fullmatch(name)
    return folder + slash + next(filter(None, found.groups())) if found else None


class Lookout:
    def __init__(self, repo: Repo, private: str) -> None:
        self.repo, self.root, self.private = repo, repo.root, private
        self.watcher: Watcher | None = None
        self.why_not: str | None = None
        self.hints: dict[str, Hint] = {}
        """What has not been settled yet."""
        self.fresh: set[str] = set()
        """What has not been read yet."""
        self.nested: set[str] = set()
        """The folders that are repositories of their own."""
        self.swaps: dict[str, float] = {}
        self.merges: set[str] = set()
        """The files of a merge that git has written or removed since the tree was last settled."""
        self.rules_changed = False
        self.scanned: dict[str, bool] | None = None
        """What the latest look found, if it was a scan."""
        self.scan_seconds = 0.0
        self._ignored: dict[str, bool] = {}
        self._retry_at = 0.0

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those that the rules match and HEAD lacks. A folder ends with a slash."""
        paths = list(paths)
        if len(self._ignored) > 20_000:
            self._ignored.clear()
        if new := [path for path in paths if path not in self._ignored]:
            matched = self.repo.ignored(new)
            self._ignored |= {path: path.rstrip("/") in matched for path in new}
        head = self.repo.head() if any(self._ignored[path] for path in paths) else None
        return {path for path in paths if self._ignored[path] and not self.repo.holds(head, path.rstrip("/"))}

    def _folders(self, tops: list[str]) -> list[str]:
        """These folders and those in them, without ignored trees and nested repositories."""
        found, level = list[str](), tops
        while level:
            ignored = self.ignored(filter(None, level))
            level, below = [f for f in level if f not in ignored], []
            self.nested |= {f[:-1] for f in level if f and os.path.exists(f"{self.root}/{f}.git")}
            level = [f for f in level if disk.reachable(self.root, f)]
            for folder in level:
                with suppress(OSError), os.scandir(f"{self.root}/{folder}") as entries:
                    below += [
                        f"{folder}{e.name}/" for e in entries if e.is_dir(follow_symlinks=False) and e.name != ".git"
                    ]
            found, level = found + level, below
        return found

    def _watch(self, watcher: Watcher, tops: list[str], also: Iterable[str] = ()) -> list[str]:
        """A folder made before its parent's watch exists is not reported, so look again until nothing is new."""
        watched: dict[str, None] = {}
        for _ in range(10):
            new = [folder for folder in self._folders(tops) if folder not in watched]
            if not new:
                return list(watched)
            watcher.add([*(f"{self.root}/{folder}".rstrip("/") for folder in new), *also])
            watched |= dict.fromkeys(new)
            also = ()
        raise OSError("folders keep appearing")

    def _start(self) -> None:
        self.close()
        self._ignored.clear()
        self.why_not, self._retry_at = unwatchable(self.root), time.monotonic() + _RETRY_SECONDS
        if self.why_not:
            return
        location = self.repo.location
        try:
            self.watcher = Watcher(self.private)
            self._watch(self.watcher, [""], {location.git_dir, location.common_dir, f"{location.common_dir}/info"})
        except (OSError, RuntimeError, UnicodeError) as error:
            self.close()
            self.why_not = f"it could not be watched: {str(error)[:120]}"
            log.warning("Scanning %s, because %s", self.root, self.why_not)

    def hint(self, path: str, hint: Hint) -> None:
        if subject := swapped_file(path):
            if not hint.scanned:
                self.swaps[subject] = time.time()
        elif not _OURS.fullmatch(path.rpartition("/")[2]):
            old = self.hints.get(path)
            hint.recreated = hint.recreated if old is None else old.recreated or (hint.recreated and not hint.scanned)
            self.hints[path] = Hint(hint.recreated, hint.scanned and (not old or old.scanned), hint.tracked)
            self.fresh.add(path)

    def _take(self, watcher: Watcher) -> bool:
        """Returns whether the watcher is sure to have seen everything."""
        touched, sure = watcher.barrier()
        location, folders, restart = self.repo.location, [], watcher.crowded
        for absolute, recreated in touched.items():
            folder, _, name = absolute.rpartition("/")
            path = location.relative(absolute)
            if folder in (location.git_dir, location.common_dir, f"{location.common_dir}/info"):
                self.merges |= {name}.intersection(state.MERGE_FILES)
                self.rules_changed |= name in ("config", "attributes")
                restart |= name in ("exclude", "info") and (recreated or name == "exclude")
            elif name == ".git" and folder != self.root:
                restart |= recreated and not os.path.lexists(absolute)
            elif path and os.path.isdir(absolute) and not os.path.islink(absolute):
                folders += [f"{path}/"] * recreated
                if recreated:
                    self.hint(path, Hint())
            elif path:
                self.hint(path, Hint(recreated))
                self.rules_changed |= name == ".gitattributes"
                restart |= name == ".gitignore"
        # inotify reports nothing for files made before a new folder's watch exists.
        for folder in self._watch(watcher, folders) if folders else ():
            with suppress(OSError), os.scandir(f"{self.root}/{folder}") as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        self.hint(folder + entry.name, Hint())
        if restart or not sure:  # The events that were dropped may have been of new folders.
            self._start()
        return sure and not restart

    def look(self, watch: bool, scan: bool = False) -> None:
        """Add to `hints` whatever was changed before this call."""
        self.scanned = None
        if not watch:
            self.close()
            self.why_not, self._retry_at = "the watcher setting is scan", 0
        elif not self.watcher and time.monotonic() >= self._retry_at:
            self._start()
            scan = True
        try:
            scan = not (self.watcher and self._take(self.watcher)) or scan
        except (OSError, RuntimeError, UnicodeError) as error:
            log.info("Watching %s again after: %s", self.root, error)
            self._start()
            scan = True
        if scan:
            began = time.monotonic()
            self.take_scan(repo.status(self.root))
            self.scan_seconds = time.monotonic() - began

    def take_scan(self, found: dict[str, bool]) -> None:
        self.scanned = found
        self._ignored.clear()
        for path, tracked in found.items():
            if path.endswith("/"):
                self.nested.add(path[:-1])
            else:
                self.hint(path, Hint(scanned=True, tracked=tracked))

    def swapped_since(self, path: str, since: float) -> bool:
        folder, slash, name = path.rpartition("/")
        for swap in (f".{name}.swp", f".{name}.swo", f".#{name}", f"{name}___jb_tmp___"):
            with suppress(OSError):
                if os.lstat(f"{self.root}/{folder}{slash}{swap}").st_mtime >= since - 0.01:
                    return True
        return self.swaps.get(path, 0) > since

    def close(self) -> None:
        if self.watcher:
            self.watcher.close()
        self.watcher = None
