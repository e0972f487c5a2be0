"""One worktree, and bringing the store up to date with it."""

import os
from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

from coedit.attribution.buffers import Buffer
from coedit.daemon import commits, drafts
from coedit.daemon.lookout import Hint, Lookout
from coedit.daemon.readings import Reader, Reading
from coedit.errors import CoeditError
from coedit.git import reflog, state
from coedit.git.disk import Kind
from coedit.git.filters import Conversion, Filters
from coedit.git.reflog import Move, Position
from coedit.git.repo import Repo, status
from coedit.history.noting import write_notes
from coedit.locations import Location
from coedit.query.view import View
from coedit.store import losses, versions, windows
from coedit.store.database import Store
from coedit.store.departures import Departures
from coedit.store.settings import Settings


class Keeper(Protocol):
    """What a tree needs of the daemon."""

    store: Store
    settings: Settings
    private: str
    faults: dict[str, str]

    @property
    def attaches_notes(self) -> bool: ...
    def breathe(self) -> None: ...
    def wait(self) -> None: ...


class Tree:
    """A path with no version is as `head` has it. Any other is as its version says, unless the lookout has a hint."""

    def __init__(self, keeper: Keeper, location: Location, from_now: bool) -> None:
        self.keeper, self.store, self.location, self.name = keeper, keeper.store, location, location.name
        self.repo, self.breathe = Repo(location), keeper.breathe
        self.filters, self.lookout = Filters(self.repo), Lookout(self.repo, keeper.private)
        self.departures = Departures(self.store, self.name)
        self.windows = windows.still_open(self.store, self.name)
        self.buffers: dict[str, Buffer] = {}
        self.drafts: dict[str, Reading] = {}
        """What was read between edges. It may be half written, so it is recorded only if it would be lost."""
        self.busy: set[str] = set()
        self.commits: list[str] = []
        """The latest commits made here."""
        self.down = True
        """What is found next was changed while nothing was watching."""
        self.looked = self.settled = self.stirred = 0.0
        """When the tree was last read at an edge, last recorded, and last seen changing."""
        self.stats: dict[str, tuple[object, ...]] = {}
        self.last_move: Position | None = None
        self._saved = self.store.get(f"tree:{self.name}")
        if self._saved and (not self._saved[0] or self.repo.commit(self._saved[0])):
            self.head, self.position = self._saved[0], Position(self._saved[1], os.fsencode(self._saved[2]))
        else:
            self.head = self.repo.head()
            self.position = reflog.read(location, Position())[1] if from_now or self._saved else Position()
        self.new_head = self.head

    @property
    def settings(self) -> Settings:
        return self.keeper.settings

    def view(self) -> View:
        view = View(self.repo, self.store, self.settings)
        view.head, view.filters, view.authors.blames = self.head, self.filters, 10
        return view

    def held_by_lfs(self, path: str) -> bool:
        return self.filters.conversion(path) is Conversion.LFS

    def tracks(self, paths: Iterable[str]) -> list[str]:
        """Those that are not ignored."""
        paths = list(filter(None, paths))
        ignored = self.lookout.ignored(paths)
        return [path for path in paths if path not in ignored or versions.current(self.store, self.name, path)]

    def look(self, scan: bool = False) -> None:
        self.lookout.look(self.settings.watcher == "auto", scan)
        self.after_look()

    def after_look(self) -> None:
        lookout = self.lookout
        if lookout.rules_changed or lookout.scanned is not None:
            self.filters, lookout.rules_changed = Filters(self.repo), False
        if lookout.scanned is None:
            return
        # Git is silent on a changed file that has changed back, and on one that is now ignored.
        missing = [v.path for v in versions.dirty(self.store, self.name) if v.path not in lookout.scanned]
        ignored = lookout.ignored(missing)
        for path in missing:
            if path in ignored and os.path.lexists(f"{self.repo.root}/{path}"):
                versions.untrack(self.store, self.name, path)
            else:
                lookout.hint(path, Hint(scanned=True))

    def _must_wait(self, needs: Collection[str] | None) -> bool:
        if not self.busy:
            return False
        moved = reflog.read(self.location, self.position)[0]
        return needs is None or bool(moved) or not self.busy.isdisjoint((*needs, *self.lookout.hints))

    def catch_up(self, needs: Collection[str] | None = None, scan: bool = False) -> None:
        """Take in every change and commit made before now.

        While another thread is at work on many files, wait for it only if `needs` (None for all) is among them.
        """
        self.look(scan)
        while self._must_wait(needs):
            self.keeper.wait()
            self.look()
        nested = bool(self.busy)
        moves, position = reflog.read(self.location, self.position)
        self.new_head = self.new_head if nested else self.repo.head()
        if moves or (self.new_head != self.head and not nested):
            self.look()  # Git writes files before refs.
            moves = moves or [Move(self.head, self.new_head or "", 0, "reset")]
        hints, self.lookout.hints, self.lookout.fresh = self.lookout.hints, {}, set()
        moved = [] if nested else [delta.path for delta in self.repo.deltas(self.head, self.new_head)]
        hints |= {path: Hint(recreated=False) for path in (*moved, *(needs or ())) if path not in hints}
        reader = Reader(self, moves)
        readings = reader.read_all(hints)
        mine = {*moved, *self.drafts, *(reading.path for reading in readings)} | ({""} if moves else set())
        self.busy |= mine
        self.position, self.looked = position, reader.now
        try:
            if drafts.keep(reader, readings, hints):
                readings = reader.read_all(hints)
            self.drafts, self.down, self.lookout.merged = {}, False, False
            commits.settle_with(reader, readings)
            self.settled = max(self.settled, reader.now)
            if not nested:
                self._move_head(moved)
        finally:
            self.busy -= mine

    def _move_head(self, moved: Sequence[str]) -> None:
        if self.head != self.new_head:
            versions.head_moved(self.store, self.name)
        self.head = self.new_head
        for path in moved:
            if version := versions.current(self.store, self.name, path):
                entry = self.repo.entry(self.head, path)
                if version.kind is Kind.OPAQUE and entry and not status(self.repo.root, path):
                    versions.untrack(self.store, self.name, path)
                versions.set_dirty(self.store, self.name, path, version.blob != (entry.id if entry else ""))
            for lost in losses.of_path(self.store, self.name, path):
                if not lost.alarm and lost.expected:
                    losses.close(self.store, lost)
        saved = [self.head, self.position.offset, os.fsdecode(self.position.row)]
        if saved != self._saved:
            self.store.set(f"tree:{self.name}", saved)
            self._saved = saved
        self.write_notes()

    def write_notes(self, rebase_is_over: bool = False) -> None:
        if rebase_is_over or not state.rebasing(self.location):
            try:
                write_notes(self.repo, self.store, self.keeper.attaches_notes)
                self.keeper.faults.pop("notes", None)
            except CoeditError as error:
                self.keeper.faults["notes"] = f"Notes are waiting to be written. {error}"
