"""Text that left a file, indexed by fingerprint so that it is known when it comes back."""

import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from coedit.attribution.returns import Departure
from coedit.store.database import Store, pack, unpack

KEPT_PER_FILE = 500
RECENT_SECONDS = 600
"""How long text may take to arrive in another file."""
_INDEXED_LINES = 40_000
_PLACES = 8

Index = dict[int, list[tuple[Departure, int]]]


@dataclass(eq=False)
class _Stored(Departure):
    id: int = 0
    time: float = 0
    saved: int = 0


def _enter(index: Index, gone: Departure, real_only: bool = False) -> None:
    for line, offsets in gone.places().items():
        if line & 1 or not real_only:
            index[line] = [*((gone, offset) for offset in offsets), *index.get(line, ())][:_PLACES]


class Departures:
    """A worktree's departures. Those of a file are loaded when lines arrive in it."""

    def __init__(self, store: Store, tree: str) -> None:
        self.store, self.tree = store, tree
        self._files: dict[str, Index] = {}
        self._recent: deque[_Stored] = deque()
        self._anywhere: Index = {}
        self._recalled: set[_Stored] = set()
        for gone in self._load("time > ?", time.time() - RECENT_SECONDS):
            self._add_recent(gone)

    def _load(self, where: str, value: float | bytes) -> list[_Stored]:
        sql = f"SELECT id, path, time, lines, taken FROM departures WHERE tree = ? AND {where} ORDER BY id DESC LIMIT ?"
        live, found = {gone.id: gone for gone in self._recent}, []
        for id, path, when, lines, offsets in reversed(self.store.all(sql, self.tree, value, KEPT_PER_FILE)):
            (prints, marks, (before, after)), (taken,) = unpack(lines), unpack(offsets)
            stored = _Stored(os.fsdecode(path), prints, marks, before, after, set(taken), set(), id, when, len(taken))
            found.append(live.get(id, stored))
        return found

    def _add_recent(self, gone: _Stored) -> None:
        self._recent.append(gone)
        _enter(self._anywhere, gone, real_only=True)
        if len(self._anywhere) > _INDEXED_LINES or len(self._recent) > 2 * KEPT_PER_FILE:
            self._anywhere, room, kept = {}, _INDEXED_LINES // 2, deque[_Stored]()
            while self._recent and (room > 0 and len(kept) < KEPT_PER_FILE):
                kept.appendleft(self._recent.pop())
                room -= len(kept[0].prints)
            self._recent = kept if room > -_INDEXED_LINES // 2 else deque()
            for each in self._recent:
                _enter(self._anywhere, each, real_only=True)

    def recall(self, path: str, line: int) -> Iterator[tuple[Departure, int]]:
        if path not in self._files:
            if len(self._files) > 64:
                del self._files[next(iter(self._files))]
            self._files[path] = {}
            for stored in self._load("path = ?", os.fsencode(path)):
                _enter(self._files[path], stored)
        elsewhere = (place for place in self._anywhere.get(line, ()) if place[0].path != path)
        for gone, offset in (*self._files[path].get(line, ()), *elsewhere):
            if isinstance(gone, _Stored) and (gone.path == path or gone.time > time.time() - RECENT_SECONDS):
                self._recalled.add(gone)
                yield gone, offset

    def save(self, new: Iterable[Departure], now: float) -> None:
        """Add new departures, and record which lines of the earlier ones have come back."""
        for gone in self._recalled:
            if len(gone.taken) != gone.saved:
                gone.saved = len(gone.taken)
                self.store.run("UPDATE departures SET taken = ? WHERE id = ?", pack(gone.taken), gone.id)
        self._recalled.clear()
        for each in new:
            if len(each.taken) == len(each.prints):
                continue
            lines = pack(each.prints, each.marks, (each.before, each.after))
            values = self.tree, os.fsencode(each.path), now, lines, pack(each.taken)
            id = self.store.run("INSERT INTO departures VALUES (NULL, ?, ?, ?, ?, ?)", *values)
            gone = _Stored(**vars(each), id=id, time=now, saved=len(each.taken))
            self._add_recent(gone)
            if len(self._files.get(gone.path, ())) > _INDEXED_LINES // 8:
                del self._files[gone.path]
            elif gone.path in self._files:
                _enter(self._files[gone.path], gone)
