"""One worktree, and bringing the store up to date with it."""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from coedit.attribution.buffers import Buffer
from coedit.attribution.windows import Window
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
from coedit.store import versions, windows
from coedit.store.database import Store
from coedit.store.departures import Departures
from coedit.store.settings import Settings

_READING = -1
"""In `busy` while files are being read, when no command may start."""
Needs = Collection[str | int] | None
"""The paths to read whatever the watcher says, and the ids of the windows that are closing. None is everything."""


class Keeper(Protocol):
    """What a tree needs of the daemon."""

    store: Store
    settings: Settings
    private: str
    faults: dict[str, str]
    trees: dict[str, "Tree"]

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
        self.lingering: list[Window] = []
        """Edits that ended while another had the same file open, and maybe half written. Their text may yet appear."""
        self.buffers: dict[str, Buffer] = {}
        self.drafts: dict[str, Reading] = {}
        """What was read between edges. It may be half written, so it is recorded only if it would be lost."""
        self.busy: set[str | int] = set()
        """The paths that a thread is recording, and the ids of the windows around them."""
        self.commits: list[str] = []
        """The latest commits made here."""
        self.stashes = state.stashed(self.repo)
        """As they were when the tree was last settled. One that has gone since may have been popped."""
        self.moved = time.time()
        """HEAD has not moved since."""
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
        self.new_head, self._limit, self._owes_notes = self.head, 0, True

    @property
    def settings(self) -> Settings:
        return self.keeper.settings

    @property
    def witnesses(self) -> list[Window]:
        return self.lingering + self.windows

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
        if self._limit != self.settings.maxFileBytes:
            self._limit = self.settings.maxFileBytes
            for path in versions.opaque(self.store, self.name):
                self.lookout.hint(path, Hint(recreated=False))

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

    def _apart(self, needs: Needs, moves: Sequence[Move]) -> bool:
        """Whether what is needed can be recorded on its own, ahead of a big change."""
        if needs is None or self.down or not self.busy.isdisjoint(needs):
            return False
        head = self.repo.head() if moves else self.head
        paths = [path for path in needs if isinstance(path, str)]
        return all(self.repo.blob_id(head, path) == self.repo.blob_id(self.head, path) for path in paths)

    def catch_up(self, needs: Needs = None, scan: bool = False, narrow: bool = False) -> None:
        """Take in every change and commit made before now.

        A big change holds up only those who need it. While another thread records one, this waits only if what it has
        to record overlaps. `narrow` says that no window over the whole tree opens or closes here, so a big change that
        is still being made in such a window can be left for later.
        """
        began = time.time()
        self.look(scan)
        while True:
            moves, position = reflog.read(self.location, self.position)
            many = len(self.lookout.hints) > drafts.MANY and any(window.covers("") for window in self.windows)
            big = len(self.busy) > drafts.MANY
            if narrow and (big or (many and not self.busy)) and self._apart(needs, moves):
                wanted = [path for path in needs or () if isinstance(path, str)]
                self.lookout.fresh -= set(wanted)
                self._record(Reader(self), {path: self.lookout.hints.pop(path, Hint(False)) for path in wanted}, False)
                return
            clear = big and not moves and self.busy.isdisjoint([_READING, *self.lookout.hints])
            if not self.busy or (clear and self._apart(needs, ())):
                break
            self.keeper.wait()
            self.look()
        leads = not self.busy
        self.new_head = self.repo.head() if leads else self.new_head
        if moves or (leads and self.new_head != self.head):
            self.look()  # Git writes files before refs.
            moves = moves or [Move(self.head, self.new_head or "", 0, "reset")]
        moved = [delta.path for delta in self.repo.deltas(self.head, self.new_head)] if leads else []
        hints = {path: Hint(False) for path in (*moved, *(needs or ())) if isinstance(path, str)} | self.lookout.hints
        reader = Reader(self, moves)
        self.lookout.hints, self.lookout.fresh, self.position, self.looked = {}, set(), position, reader.now
        self._record(reader, hints, bool(moves))
        self.settled = max(self.settled, began)
        self.stashes = reader.stashes if moves or hints else self.stashes
        if leads and (moves or not self._saved or self._owes_notes):
            self._move_head(moved)

    @contextmanager
    def _claim(self, *parts: Iterable[str | int]) -> Iterator[None]:
        mine = set[str | int]().union(*parts) - self.busy
        self.busy |= mine
        try:
            yield
        finally:
            self.busy -= mine

    def _record(self, reader: Reader, hints: dict[str, Hint], moved: bool) -> None:
        around = [window.id for window in reader.windows if window.covers("")]
        with self._claim(hints, around, [_READING]):
            readings = reader.read_all(hints, self.breathe if len(hints) > drafts.MANY else bool)
            if drafts.keep(reader, readings, hints):
                readings = reader.read_all(hints)
        self.drafts = {path: draft for path, draft in self.drafts.items() if path not in hints}
        self.down, self.lookout.merges = False, self.lookout.merges if self.lookout.hints else set()
        self.lookout.hints |= dict.fromkeys(reader.postponed, Hint())
        read = (each for reading in readings for each in reading.evidence.windows)
        with self._claim(read, [reading.path for reading in readings], [*hints, *around, 0] if moved else ()):
            commits.settle_with(reader, readings)

    def _move_head(self, moved: Sequence[str]) -> None:
        if self.head != self.new_head:
            versions.head_moved(self.store, self.name)
            self.moved = time.time()
        self.head = self.new_head
        for path in moved:
            if version := versions.current(self.store, self.name, path):
                entry = self.repo.entry(self.head, path)
                if version.kind is Kind.OPAQUE and entry and not status(self.repo.root, path):
                    versions.untrack(self.store, self.name, path)
                versions.set_dirty(self.store, self.name, path, version.blob != (entry.id if entry else ""))
        saved = [self.head, self.position.offset, os.fsdecode(self.position.row)]
        if saved != self._saved:
            self.store.set(f"tree:{self.name}", saved)
            self._saved = saved
        self.write_notes()

    def write_notes(self, rebase_is_over: bool = False) -> None:
        self._owes_notes = True
        if rebase_is_over or not state.rebasing(self.location):
            try:
                write_notes(self.repo, self.store, self.keeper.attaches_notes)
                self.keeper.faults.pop("notes", None)
                self._owes_notes = False
            except CoeditError as error:
                self.keeper.faults["notes"] = f"Notes are waiting to be written. {error}"
