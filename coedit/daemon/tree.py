"""One worktree, and bringing the store up to date with it."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from coedit.attribution import lines as text
from coedit.attribution.buffers import Buffer
from coedit.attribution.carry import carry
from coedit.attribution.marks import Text
from coedit.daemon.lookout import Hint, Lookout
from coedit.daemon.readings import Reader, Reading
from coedit.daemon.recorder import Change, baseline, blend, settle
from coedit.errors import CoeditError
from coedit.git import reflog, state
from coedit.git.disk import File, Kind
from coedit.git.filters import Conversion, Filters
from coedit.git.reflog import Move, Position
from coedit.git.repo import Repo, status
from coedit.history.added import Added
from coedit.history.noting import Noter, write_notes
from coedit.locations import Location
from coedit.query.view import View
from coedit.store import losses, versions, windows
from coedit.store.database import Store
from coedit.store.departures import Departures
from coedit.store.settings import Settings

QUIET_SECONDS = 2.0
_STOOD_SECONDS = 1.0
_MAX_DRAFTS = 200

log = logging.getLogger(__name__)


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
        self.down, self.settled, self.looked, self.stirred = True, 0.0, 0.0, 0.0
        self._stats: dict[str, tuple[int, ...]] = {}
        self._last_move: Position | None = None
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

    def _look(self, scan: bool = False) -> None:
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

    def _untouched(self, path: str, now: float) -> bool:
        """A same-size rewrite can keep its mtime, and one in the same clock tick its ctime too."""
        try:
            found = os.lstat(f"{self.repo.root}/{path}")
        except OSError:
            return False
        stat = found.st_ctime_ns, found.st_mtime_ns, found.st_ino, found.st_size
        same = self._stats.pop(path, None) == stat
        self._stats |= {path: stat} if found.st_ctime < now - 2 else {}
        return same

    def _read(self, reader: Reader, hints: dict[str, Hint]) -> list[Reading]:
        for path in [path for path, hint in hints.items() if hint.recreated and not hint.scanned]:
            inside = versions.paths_under(self.store, self.name, path) + self.repo.files_under(self.head, path)
            hints |= {each: Hint() for each in inside if each not in hints}
        tracked = {path for path, hint in hints.items() if hint.tracked}
        paths = [*tracked, *self.tracks(hints.keys() - tracked)]
        self.filters.learn(paths)
        paths = [
            path
            for path in paths
            if not (hints[path].scanned and path not in self.drafts and self._untouched(path, reader.now))
        ]
        return [reading for path in sorted(paths) if (reading := reader.read(path, hints[path]))]

    def _worth_keeping(self, draft: Reading, new: Reading | None, now: float) -> bool:
        """Whether a draft was a save of its own, and not a glimpse of one."""
        data, later = draft.file.data, new.file.data if new else None
        if not data or (new and new.file.content == draft.file.content):
            return False
        if draft.evidence.by_git:
            return bool(new and not new.evidence.by_git)
        if new and (new.evidence.by_git or now - draft.evidence.time >= _STOOD_SECONDS):
            return new.evidence.by_git or not (later or b"").startswith(data) or data.endswith(b"\n")
        if (later or b"").startswith(data):
            return False
        before = versions.body(self.store, baseline(self, draft.path)).lines
        stays = set(map(text.key, (*before, *(new.lines if new else ()))))
        return not stays.issuperset(map(text.key, draft.lines)) or draft.file.kind is not Kind.TEXT

    def _keep_drafts(self, reader: Reader, readings: Sequence[Reading], paths: Collection[str]) -> bool:
        """Settle the drafts if what has now been read of `paths` would wipe out one that matters."""
        new = {reading.path: reading for reading in readings}
        if not any(
            self._worth_keeping(d, new.get(path), reader.now) for path, d in self.drafts.items() if path in paths
        ):
            return False
        drafts = [draft for draft in self.drafts.values() if draft.file.data != b""]
        self.drafts = {}
        settle(Reader(self), drafts)
        return True

    def _staged(self, reader: Reader, read: dict[str, Reading]) -> Callable[..., Sequence[int]]:
        """Content that was committed unseen is carried from the working version, like any save."""

        def marks(file: Added, sources: Callable[[], Iterable[Text]]) -> Sequence[int]:
            evidence = read[file.path].evidence if file.path in read else reader.evidence(file.path)
            content = File(Kind.TEXT, file.blob, b"".join(file.lines))
            before = baseline(self, file.path)
            earlier = versions.history(
                self.store, self.name, file.path, versions.floor(self.store, self.name), limit=50
            )
            source = before if before.content else next((v for v in reversed(earlier) if v.content), None)
            change = Change(
                reader,
                Reading(file.path, content, file.blob, evidence, before),
                before,
                source or baseline(self, file.old_path or file.path),
            )

            def brought() -> Iterable[Text]:
                yield from sources()
                yield from (versions.body(self.store, version) for version in reversed(earlier))

            return next(carry([replace(change.edit(), brought=brought)], lambda *_: (), blend(self))).marks

        return marks

    def _must_wait(self, needs: Collection[str] | None) -> bool:
        if not self.busy:
            return False
        moved = reflog.read(self.location, self.position)[0]
        return needs is None or bool(moved) or not self.busy.isdisjoint((*needs, *self.lookout.hints))

    def catch_up(self, needs: Collection[str] | None = None, scan: bool = False) -> None:
        """Take in every change and commit made before now.

        While another thread is at work on many files, wait for it only if `needs` (None for all) is among them.
        """
        self._look(scan)
        while self._must_wait(needs):
            self.keeper.wait()
            self._look()
        nested = bool(self.busy)
        moves, position = reflog.read(self.location, self.position)
        self.new_head = self.new_head if nested else self.repo.head()
        if moves or (self.new_head != self.head and not nested):
            self._look()  # Git writes files before refs.
            moves = moves or [Move(self.head, self.new_head or "", 0, "reset")]
        hints, self.lookout.hints, self.lookout.fresh = self.lookout.hints, {}, set()
        moved = [] if nested else [delta.path for delta in self.repo.deltas(self.head, self.new_head)]
        hints |= {path: Hint(recreated=False) for path in (*moved, *(needs or ())) if path not in hints}
        reader = Reader(self, moves)
        readings = self._read(reader, hints)
        mine = {*moved, *self.drafts, *(reading.path for reading in readings)} | ({""} if moves else set())
        self.busy |= mine
        self.position, self.looked = position, reader.now
        try:
            if self._keep_drafts(reader, readings, hints):
                readings = self._read(reader, hints)
            self.drafts, self.down, self.lookout.merged = {}, False, False
            self._record(reader, readings)
            self.settled = max(self.settled, reader.now)
            if not nested:
                self._move_head(moved)
        finally:
            self.busy -= mine

    def _record(self, reader: Reader, readings: Sequence[Reading]) -> None:
        """Commits that brought text into the tree are recorded before it, and commits made from it after."""
        moves = reader.moves
        if not moves:
            return settle(reader, readings) if readings else None
        noter = Noter(self.repo, self.store, moves, self.settings.maxFileBytes, self.breathe)
        self.commits = [*self.commits, *(move.new for move in moves if move.may_commit)][-20:]
        last = max((index + 1 for index, move in enumerate(moves) if not move.plain), default=0)
        staged = self._staged(reader, {reading.path: reading for reading in readings})
        for move in moves[:last]:
            noter.record(move, staged)
        settle(reader, readings)
        for move in moves[last:]:
            noter.record(move, staged)
        return None

    def _move_head(self, moved: Sequence[str]) -> None:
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

    def tick(self) -> None:
        """Between edges: read what has been saved, and settle it once all is quiet."""
        if self.busy:
            return
        self._look()
        moves, position = reflog.read(self.location, self.position)
        running, self._last_move = position != self._last_move and state.rebasing(self.location), position
        if moves or self.down:
            return None if running and not self.down else self.catch_up()
        fresh, self.lookout.fresh, reader = self.lookout.fresh, set(), Reader(self)
        if len(fresh) + len(self.drafts) <= _MAX_DRAFTS:
            hints = {path: self.lookout.hints[path] for path in fresh}
            readings = self._read(reader, hints)
            if self._keep_drafts(reader, readings, hints):
                readings = self._read(reader, hints)
            same = {r.path: d for r in readings if (d := self.drafts.get(r.path)) and d.file.content == r.file.content}
            kept = {path: draft for path, draft in self.drafts.items() if path not in hints}
            self.drafts = kept | {reading.path: reading for reading in readings} | same
            fresh = {reading.path for reading in readings} - same.keys()
        self.stirred = reader.now if fresh else self.stirred
        if self.lookout.hints and reader.now - self.stirred > QUIET_SECONDS and not reader.windows:
            self.catch_up()
        return None
