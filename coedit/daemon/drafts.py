"""What is read between edges. It may be half written, so it becomes a version only if it would otherwise be lost."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from coedit.attribution import lines as text
from coedit.daemon.readings import Reader, Reading
from coedit.daemon.recorder import baseline, settle
from coedit.git import reflog, state
from coedit.git.disk import Kind
from coedit.store import versions

if TYPE_CHECKING:
    from coedit.daemon.tree import Tree

QUIET_SECONDS = 2.0
_STOOD_SECONDS = 1.0
MANY = 200


def _worth_keeping(reader: Reader, draft: Reading, new: Reading | None) -> bool:
    """Whether a draft was a save of its own, and not a glimpse of one."""
    data, later = draft.file.data, (new.file.data if new else None) or b""
    if not data or (new and new.file.content == draft.file.content):
        return False
    if draft.evidence.by_git or (new and new.evidence.by_git):
        return bool(new and new.evidence.by_git != draft.evidence.by_git)
    if later.startswith(data) and not data.endswith(b"\n"):
        return False
    if reader.now - draft.evidence.time >= _STOOD_SECONDS or draft.file.kind is not Kind.TEXT:
        return True
    before = versions.body(reader.tree.store, baseline(reader.tree, draft.path)).lines
    stays = set(map(text.key, (*before, *(new.lines if new else ()))))
    return not stays.issuperset(map(text.key, draft.lines))


def keep(reader: Reader, readings: Sequence[Reading], paths: Collection[str]) -> bool:
    """Settle the drafts if what has now been read of `paths` would wipe out one that matters."""
    tree, new = reader.tree, {reading.path: reading for reading in readings}
    if not any(_worth_keeping(reader, draft, new.get(path)) for path, draft in tree.drafts.items() if path in paths):
        return False
    written = [draft for draft in tree.drafts.values() if draft.file.data != b""]
    tree.drafts = {}
    settle(Reader(tree), written, breathe=lambda: None)
    return True


def _read(reader: Reader, paths: Collection[str]) -> bool:
    """Returns whether anything is new."""
    tree = reader.tree
    hints = {path: tree.lookout.hints[path] for path in paths}
    readings = reader.read_all(hints)
    if keep(reader, readings, hints):
        readings = reader.read_all(hints)
    same = {r.path: d for r in readings if (d := tree.drafts.get(r.path)) and d.file.content == r.file.content}
    others = {path: draft for path, draft in tree.drafts.items() if path not in hints}
    tree.drafts = others | {reading.path: reading for reading in readings} | same
    return len(readings) > len(same)


def tick(tree: "Tree") -> None:
    """Read what has been saved, and settle it once all is quiet. A rebase that is running is left to run."""
    if tree.busy:
        return
    tree.look()
    moves, position = reflog.read(tree.location, tree.position)
    running, tree.last_move = position != tree.last_move and state.rebasing(tree.location), position
    if tree.down or (moves and not running):
        tree.catch_up()
    if moves:
        return
    fresh, tree.lookout.fresh, reader = tree.lookout.fresh, set(), Reader(tree)
    many = len(fresh) + len(tree.drafts) > MANY and tree.lookout.watcher is not None
    if fresh and (many or _read(reader, fresh)):
        tree.stirred = reader.now
    if tree.lookout.hints and reader.now - tree.stirred > QUIET_SECONDS and (many or not reader.windows):
        tree.catch_up()
