"""Whether a tool call would overwrite something that it should not."""

import os
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from coedit.attribution import lines as text
from coedit.attribution import messages
from coedit.attribution.effects import Scope, Target
from coedit.attribution.messages import Item
from coedit.daemon import sights
from coedit.git.diff import unified
from coedit.git.disk import Kind
from coedit.query.uncommitted import Uncommitted
from coedit.results import Agent, Origin
from coedit.store import verdicts, versions
from coedit.store.sessions import Sight
from coedit.store.versions import Version

if TYPE_CHECKING:
    from coedit.daemon.tree import Tree

MERGE = "Read the file again, then merge your change with what is there."
KEEP = "Leave that work in place, or ask the user first."
_BUFFER_SECONDS = 3600
"""How long unsaved typing counts, where the editor gave no process id."""


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


def being_typed_in(tree: "Tree") -> list[str]:
    for path, buffer in list(tree.buffers.items()):
        if not (_is_running(buffer.pid) if buffer.pid else time.time() - buffer.time < _BUFFER_SECONDS):
            del tree.buffers[path]
    return [path for path, buffer in tree.buffers.items() if buffer.unsaved]


def _typing(path: str) -> Item:
    return Item(
        f"The user has unsaved typing in {messages.name(path)}. Wait until it is saved, or ask them to save it."
    )


def _size(work: Uncommitted, lines: Sequence[int]) -> str:
    parts = [f"{messages.lines(len(lines))} written"] * bool(lines)
    parts += [f"{messages.lines(len(work.human_deletions))} deleted"] * bool(work.human_deletions)
    return f" ({', '.join(parts)})" if parts else ""


def _whose(work: Uncommitted) -> str:
    sides = {Origin.HUMAN: "the user", Origin.UNKNOWN: "an unknown author"}
    return " and ".join(name for origin, name in sides.items() if origin in work.origins) or "the user"


def _unseen(tree: "Tree", reader: Agent, sight: Sight | None, version: Version) -> Item | None:
    """Human work in the part of a file that the reader has not read."""
    if sight and sight.only is None:
        return None
    work, seen, path = (
        tree.view().uncommitted(version),
        set(sight.only or ()) if sight else set(),
        messages.name(version.path),
    )
    unread = {index for index in work.added if text.fingerprint(work.body.lines[index]) not in seen}
    lines = [index for index in work.human_lines if index in unread]
    if (
        lines
        or (work.human_deletions and version.content)
        or (version.kind not in (Kind.TEXT, Kind.ABSENT) and work.has_human_work)
    ):
        return Item(f"{path} holds uncommitted work by {_whose(work)} that you have not read{_size(work, lines)}.")
    hands = {work.body.hands[index] for index in unread} - {0}
    if any(
        not v.named and sights.own_window(tree, v, reader) and v.action != "git"
        for v in (verdicts.get(tree.store, id) for id in hands)
    ):
        return Item(
            f"{path} changed during a command of yours that did not name it, which may have been the user's doing."
        )
    return None


def _squeezed(tree: "Tree", content: str) -> bytes:
    data = versions.content(tree.store, content)
    return content.encode() if data is None or text.is_binary(data) else text.key(data)


def stale(tree: "Tree", reader: Agent, tool: str, paths: Sequence[str]) -> Iterator[Item]:
    """What stands in the way of an edit or a write."""
    typing = being_typed_in(tree)
    for path in paths:
        version = versions.current(tree.store, tree.name, path)
        sight = sights.current(tree, reader, version) if version else None
        if path in typing:
            yield _typing(path)
        if not version:
            continue
        if sight and tool == "write" and sight.vouched != version.content:
            yield sights.difference(tree, reader, sight, "vouched", version)
        elif (
            sight and sight.seen != version.content and _squeezed(tree, sight.seen) != _squeezed(tree, version.content)
        ):
            yield sights.difference(tree, reader, sight, "seen", version)
        elif tool == "write" and (item := _unseen(tree, reader, sight, version)):
            yield item


def _in_scope(tree: "Tree", version: Version, scope: Scope, index: dict[str, tuple[str, bool]]) -> bool:
    path, staged = version.path, index.get(version.path)
    if scope is Scope.ALL:
        return version.kind is not Kind.ABSENT
    if scope is Scope.TRACKED:
        return staged is not None or tree.repo.entry(tree.head, path) is not None
    if scope is Scope.UNSTAGED:
        return staged is not None and staged[0] != version.blob
    folder = path.rpartition("/")[0]
    loose = scope is Scope.UNTRACKED or not folder or any(other.startswith(folder + "/") for other in index)
    return staged is None and version.kind is not Kind.ABSENT and loose


def doomed(tree: "Tree", reader: Agent, targets: Sequence[Target]) -> Iterator[Item]:
    """The human work that a command would plainly destroy."""
    yield from (_typing(path) for path in being_typed_in(tree) if any(target.matches(path) for target in targets))
    view, index = tree.view(), None
    for version in versions.dirty(tree.store, tree.name):
        scopes = {target.scope for target in targets if target.matches(version.path)}
        work = view.uncommitted(version) if scopes else None
        if not work or not work.has_human_work:
            continue
        if index is None and scopes != {Scope.ALL}:
            index = tree.repo.index()
        scopes = {scope for scope in scopes if _in_scope(tree, version, scope, index or {})}
        if scopes == {Scope.UNSTAGED} and index and version.kind is Kind.TEXT:
            work = view.uncommitted(version)  # What is staged comes back from the index, so measure from there.
            work.base = text.split(tree.repo.blob(index[version.path][0], tree.settings.maxFileBytes) or b"")
        if scopes and work.has_human_work:
            sight = sights.current(tree, reader, version)
            visible = sight and sight.opened and version.kind is Kind.TEXT
            diff = unified(b"".join(work.base), b"".join(work.body.lines), context=1) if visible else ""
            what = f"uncommitted work by {_whose(work)} in {messages.name(version.path)}"
            yield Item(f"This command would destroy {what}{_size(work, work.human_lines)}.", diff)
