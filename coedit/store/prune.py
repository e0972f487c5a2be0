"""Keeping the store bounded."""

import json
import time
from collections.abc import Callable, Collection

from coedit.attribution.marks import detail_of, verdict_of
from coedit.store.database import Store, unpack
from coedit.store.departures import KEPT_PER_FILE
from coedit.store.settings import Settings


def size(store: Store) -> int:
    pages, free, page = (store.one(f"PRAGMA {name}")[0] for name in ("page_count", "freelist_count", "page_size"))
    return int((pages - free) * page)


def _needed(store: Store, blobs: Collection[str]) -> set[int]:
    """The versions in a tree, on each side of a loss, and the latest with each of `blobs`."""
    needed = {id for (id,) in store.all("SELECT version FROM files")}
    for (data,) in store.all("SELECT data FROM losses"):
        needed |= {json.loads(data)[side] for side in ("before", "after")}
    for blob in blobs:
        needed |= {id for (id,) in store.all("SELECT max(id) FROM versions WHERE blob = ? GROUP BY tree, path", blob)}
    return needed


def _drop_contents(store: Store) -> None:
    sights = " UNION ".join(
        f"SELECT json_extract(data, '$.{name}') FROM sights" for name in ("seen", "vouched", "told")
    )
    store.run(f"DELETE FROM contents WHERE id NOT IN (SELECT content FROM versions UNION {sights})")


def _drop_verdicts(store: Store, before: float, breathe: Callable[[], None]) -> None:
    """Those that are old, and that no line points at."""
    unused = {id for (id,) in store.all("SELECT id FROM verdicts WHERE time < ? AND id > 1", before)}
    for table, column in (("versions", "origins"), ("departures", "lines"), ("records", "marks")):
        last = 0
        sql = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 20"
        while unused and (rows := store.all(sql, last)):
            for _, data in rows:
                words = {word for run in unpack(data) for word in run}
                unused -= {*map(verdict_of, words), *map(detail_of, words)}
            last = rows[-1][0]
            breathe()
    unused -= {id for (id,) in store.all("SELECT DISTINCT value FROM versions, json_each(verdicts)")}
    store.db.executemany("DELETE FROM verdicts WHERE id = ?", [(id,) for id in unused])


def prune(store: Store, settings: Settings, blobs: Collection[str], breathe: Callable[[], None]) -> int:
    """Drop what is too old, then the oldest versions until the store fits. Returns how many versions went."""
    old = time.time() - settings.keepDays * 86400
    idle = min(old, time.time() - 86400)
    store.run("DELETE FROM sights WHERE time < ?", idle)
    store.run("DELETE FROM sessions WHERE time < ?", idle)
    store.run("DELETE FROM windows WHERE NOT open AND time < ?", idle)
    store.run(
        "DELETE FROM losses WHERE json_extract(data, '$.time') < ? AND json_extract(data, '$.alarm') IS NULL", idle
    )
    store.run(
        "DELETE FROM files WHERE NOT dirty AND (SELECT time FROM versions WHERE id = version) < ?"
        " AND (tree, path) NOT IN (SELECT tree, path FROM sights)", idle,
    )  # fmt: skip
    store.run(
        "DELETE FROM departures WHERE time < ? OR id IN (SELECT id FROM (SELECT id, row_number() OVER"
        " (PARTITION BY tree, path ORDER BY id DESC) AS age FROM departures) WHERE age > ?)", old, KEPT_PER_FILE,
    )  # fmt: skip
    needed, dropped = _needed(store, blobs), 0
    spare = [row for row in store.all("SELECT id, time FROM versions ORDER BY id") if row[0] not in needed]
    while spare:
        step = 1 + len(spare) // 10
        going = spare[:step] if size(store) > settings.maxStoreBytes else [row for row in spare if row[1] < old]
        if not going:
            break
        gone = {id for id, _ in going}
        spare = [row for row in spare if row[0] not in gone]
        gone -= _needed(store, ())  # A loss may have come in while others had their turn.
        store.db.executemany("DELETE FROM versions WHERE id = ?", [(id,) for id in gone])
        _drop_contents(store)
        dropped += len(gone)
        breathe()
    _drop_verdicts(store, idle, breathe)
    store.bodies.clear()
    store.db.commit()
    store.db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE);")
    return dropped
