"""The daemon's state: the store, the worktrees, and the one lock that guards them."""

import logging
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from coedit import locations
from coedit.attribution.windows import Window
from coedit.daemon.tree import Tree
from coedit.errors import CoeditError
from coedit.git import state
from coedit.locations import Location
from coedit.store import database, settings, versions
from coedit.store.database import Store

_BREATH_SECONDS = 0.01

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, location: Location, private: str) -> None:
        self.location, self.private = location, private
        self.trees: dict[str, Tree] = {}
        self.faults: dict[str, str] = {}
        self.ending: list[tuple[Tree, Window]] = []
        """Windows whose end was missed, to be closed once every missed event has been heard."""
        self.to_scan: set[str] = set()
        self.failed = float("-inf")
        self.path = os.environ.get("PATH", "")
        """The PATH of the latest client, which is where the user's own git would find git-ai."""
        self._lock, self._waiting, self._breathed = threading.Condition(threading.Lock()), set[int](), 0.0
        self._due: dict[int, float] = {}
        """When each thread that has lent the lock wants it back."""
        self._generation, self._settings_stat = 0, (0, 0, 0)
        try:
            self.store = Store.for_writing(location)
            self.store.get("settings")
        except Exception as error:
            if not database.is_corruption(error):
                raise
            self._replace_store()
        good = self.store.get("settings", {})
        self.settings = settings.Settings(**{name: good[name] for name in settings.FIELDS if name in good})
        self._first_run = self.store.get("settings") is None

    def _replace_store(self) -> None:
        log.error("The database is corrupt, and has been set aside.")
        database.set_aside(self.location)
        self.store = Store.for_writing(self.location)
        self._first_run = True

    @property
    def attaches_notes(self) -> bool:
        return self.settings.gitaiAttachNotes and not shutil.which("git-ai", path=self.path)

    def serves(self, location: Location) -> bool:
        return location.common_dir == self.location.common_dir

    def tree(self, location: Location) -> Tree:
        known = self.trees.get(location.name)
        if known and known.location.root == location.root:
            return known
        if known:
            known.lookout.close()
        tree = self.trees[location.name] = Tree(self, location, from_now=self._first_run)
        return tree

    def find_trees(self) -> None:
        """Take up new worktrees, once git has finished making them, and drop those that are gone."""
        for root in (self.location.root, *state.worktrees(self.location)):
            if any(tree.location.root == root for tree in self.trees.values()):
                continue
            found = locations.find(root)
            if (
                found
                and found.root == root
                and self.serves(found)
                and (not found.name or os.path.exists(f"{found.git_dir}/index"))
            ):
                self.tree(found)
        self._first_run = False
        for name, tree in list(self.trees.items()):
            if not (os.path.exists(f"{tree.location.root}/.git") and os.path.isdir(tree.location.git_dir)):
                self.trees.pop(name).lookout.close()
            if name and self.location.installed and not os.path.isdir(tree.location.git_dir):  # The name may be reused.
                versions.reset(self.store, name)
                self.store.set(f"tree:{name}", None)

    def _load_settings(self) -> None:
        """A file that does not parse leaves the last good settings in force, across restarts too."""
        stat = (0, 0, 1)
        with suppress(OSError):
            found = os.stat(self.location.file(settings.NAME))
            stat = (
                (found.st_ctime_ns, found.st_ino, found.st_size) if found.st_ctime < time.time() - 0.05 else (0, 0, 0)
            )
        if stat == self._settings_stat != (0, 0, 0):
            return
        self.settings, self._settings_stat = settings.load(self.location, self.settings)[0], stat
        if self.store.get("settings") != asdict(self.settings):
            self.store.set("settings", asdict(self.settings))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The lock and a transaction. After a failure, what is in memory is rebuilt from what was committed."""
        self._waiting.add(threading.get_ident())
        with self._lock:
            self._waiting.discard(threading.get_ident())
            self._breathed, generation = time.monotonic(), self._generation
            try:
                self._load_settings()
                yield
                self.store.db.commit()
            except BaseException as error:
                if generation == self._generation and not isinstance(error, Refusal):
                    self._recover(error)
                elif generation == self._generation:
                    self.store.db.commit()
                raise
            finally:
                self._due = dict.fromkeys(self._due, 0.0)
                self._lock.notify_all()

    def _recover(self, error: BaseException) -> None:
        self._generation += 1
        self._settings_stat = (0, 0, 0)
        self.ending.clear()
        self.close_trees()
        self.store.verdicts.clear()
        self.store.bodies.clear()
        self.store.db.rollback()
        if database.is_corruption(error):
            self.store.db.close()
            self._replace_store()

    def close_trees(self) -> None:
        while self.trees:
            self.trees.popitem()[1].lookout.close()

    def wait(self, seconds: float = 1.0) -> None:
        """Let other threads have the lock."""
        generation = self._generation
        self.store.db.commit()
        self._due[threading.get_ident()] = time.monotonic() + seconds
        self._lock.wait(seconds)
        del self._due[threading.get_ident()]
        self._breathed = time.monotonic()
        if generation != self._generation:
            raise CoeditError("The daemon met a fault while this was under way. Try again, or run: coedit doctor")

    def breathe(self) -> None:
        """For long work to call often, so that it holds up no other session's event."""
        now = time.monotonic()
        if now - self._breathed > _BREATH_SECONDS and (self._waiting or min(self._due.values(), default=now) < now):
            self.wait(0.05)


class Refusal(CoeditError):
    """A request that cannot be met, with nothing amiss in the daemon."""
