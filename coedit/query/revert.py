"""Planning the removal of an agent's uncommitted changes."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from coedit.attribution import lines as text
from coedit.attribution.marks import verdict_of
from coedit.attribution.unpick import Stitch, Thread, Weave, unpick
from coedit.errors import CoeditError
from coedit.git.disk import Kind
from coedit.query.plans import Cell, Plan, cells, to_cells, to_version
from coedit.query.view import View
from coedit.results import Agent, Origin
from coedit.store import versions
from coedit.store.versions import Body, Version

_MAX_VERSIONS = 2000


@dataclass(frozen=True)
class Selection:
    paths: Sequence[str] = ()
    """Files or folders; none means all."""
    ranges: Sequence[tuple[int, int]] = ()
    session: str | None = None
    turn: int | None = None

    def holds(self, path: str) -> bool:
        return not self.paths or any(not each or path == each or path.startswith(f"{each}/") for each in self.paths)

    def covers(self, line: int) -> bool:
        return not self.ranges or any(first <= line <= last for first, last in self.ranges)

    def picks(self, agent: Agent | None) -> bool:
        agent = agent or Agent()
        return self.session in (None, agent.session) and self.turn in (None, agent.turn)


class _File:
    def __init__(self, view: View, selection: Selection, now: Version) -> None:
        self.view, self.selection, self.now = view, selection, now
        self.work = view.uncommitted(now)
        self.chain = self._chain()
        self.starts_clean = self.chain[0].blob == view.repo.blob_id(view.head, self.work.base_path)
        self.weave = Weave()
        for version in self.chain:
            body = versions.body(view.store, version)
            self.weave.add((cell[:3] for cell in cells(body)), partial(self._chosen, version, body))
        self.number = {thread: index + 1 for index, thread in enumerate(self.weave.alive)}
        self.free = {self.weave.alive[index] for index in self.work.marks if selection.covers(index + 1)}
        for index, mark in self.work.marks.items():
            self.weave.alive[index].mark = mark
        self.missing = Counter(text.key(self.work.base[index]) for index in text.removed(self.work.hunks))
        unpick(self.weave, self.free, self._theirs, self._committed, self._wanted)

    def _chain(self) -> list[Version]:
        """The file's versions, under its earlier name too, since it was last as HEAD has it and not by their doing."""
        view, floor = self.view, versions.floor(self.view.store, self.view.tree)
        chain = versions.history(view.store, view.tree, self.now.path, floor, limit=_MAX_VERSIONS)
        born = max((n for n, version in enumerate(chain) if not version.content), default=None)
        if self.now.source and born is not None and born + 1 < len(chain):
            earlier = versions.history(view.store, view.tree, self.now.source, floor, chain[born + 1].id, _MAX_VERSIONS)
            chain = [version for version in earlier if version.content] + chain[born + 1 :]
        committed, old = view.repo.blob_id(view.head, self.work.base_path), versions.before_head(view.store, view.tree)
        clean = [n for n, version in enumerate(chain) if version.blob == committed]
        return chain[max((n for n in clean if chain[n].id <= old or not self.made_by_them(chain[n])), default=0) :]

    def made_by_them(self, version: Version) -> bool:
        return bool(version.verdicts) and self._picked(version.verdicts[0])

    def _picked(self, id: int) -> bool:
        verdict = self.view.authors.verdict(id)
        return verdict.origin is Origin.AGENT and self.selection.picks(verdict.agent)

    def _chosen(self, version: Version, body: Body, old: Sequence[bytes]) -> bool:
        if version is self.chain[0] or not version.verdicts:
            return False
        if self.view.authors.verdict(version.verdicts[0]).action not in ("git", "restore"):
            return self._picked(version.verdicts[0])
        return all(self._picked(body.gone.get(text.fingerprint(line), 1)) for line in old)  # A stash brought it back.

    def _theirs(self, mark: int) -> bool:
        return self.view.authors.of_mark(mark).origin is Origin.AGENT and self._picked(verdict_of(mark))

    def _committed(self, thread: Thread) -> bool:
        """Whether a line that is gone was committed in the midst of the chain."""
        return not self.starts_clean and self.missing[text.key(thread.line)] > 0

    def _wanted(self, stitch: Stitch) -> bool:
        """A deletion is undone if it is not committed, and lies within the ranges."""
        if not (self.starts_clean or any(map(self._committed, stitch.old))):
            return False
        if not self.selection.ranges:
            return True
        before = self.weave.threads[: self.weave.threads.index(stitch.old[0])]
        line = next((self.number[thread] for thread in reversed(before) if thread in self.number), 0)
        return self.selection.covers(line) or self.selection.covers(line + 1)

    def moved(self) -> list[Thread]:
        """Lines of other authors that the chosen changes put here."""
        return [t for t in self.weave.alive if t in self.free and not t.dropped and t.born and t.born.chosen]

    def plan(self) -> Plan | None:
        view, now = self.view, self.now
        if now.kind is not Kind.TEXT or any(version.kind not in (Kind.TEXT, Kind.ABSENT) for version in self.chain):
            rest = list(self.chain)
            while len(rest) > 1 and self.made_by_them(rest[-1]):
                rest.pop()
            if now.kind is not Kind.ABSENT or not any(thread.revived for thread in self.weave.threads):
                kept = Kind.OPAQUE not in (now.kind, rest[-1].kind) and not self.selection.ranges
                return to_version(view, now, rest[-1]) if kept and rest[-1].content != now.content else None
        result = self.weave.result()
        mode = next((version.mode for version in reversed(self.chain) if version.content), 0)
        plan = to_cells(view, now, [Cell(t.line, t.mark, t.hand, t.died is not None) for t in result], mode)
        made = next((version for version in self.chain if version.content and version.path == now.path), now)
        if not result and not self.work.in_head and (self.weave.alive or self.made_by_them(made)):
            plan.new, plan.kind = None, Kind.ABSENT
        authors = self.work.authors.items()
        both = (
            index + 1
            for index, author in authors
            if author.origin is Origin.BOTH and self.selection.picks(author.agent)
        )
        plan.conflicts = list(filter(self.selection.covers, both))
        hands = [view.authors.verdict(thread.hand) for thread in self.weave.alive if thread.dropped and thread.hand]
        plan.doubtful = sum(verdict.origin is Origin.AGENT and not verdict.named for verdict in hands)
        return plan


def _rename_back(file: _File, plans: dict[str, Plan]) -> None:
    """Where the old name is to come back, it gets what the file has become, and the new name goes."""
    old, new = plans.get(file.now.source or ""), plans.get(file.now.path)
    if old and old.old is None and old.new is not None and file.now.kind is not Kind.OPAQUE:
        new = new or to_version(file.view, file.now, file.now)
        plans[old.path] = replace(new, path=old.path, old=None, expected="", replaces=old.replaces, conflicts=[])
        plans[new.path] = replace(new, new=None, kind=Kind.ABSENT, marks=(), hands=(), doubtful=0)


def plan(view: View, selection: Selection) -> list[Plan]:
    for path in selection.paths:
        if not (
            os.path.lexists(f"{view.repo.root}/{path}")
            or view.repo.holds(view.head, path)
            or versions.current(view.store, view.tree, path)
        ):
            raise CoeditError(f"{path} does not exist.")
    files = [
        _File(view, selection, now) for now in versions.since_head(view.store, view.tree) if selection.holds(now.path)
    ]
    # A line that was moved leaves its new place only if it is going back to its old one.
    back = Counter(
        (text.key(t.line), t.mark)
        for file in files
        for t in file.weave.threads
        if t.revived and not (t.died and any(n.dropped and n.mark == t.mark for n in t.died.new))
    )
    for thread in (thread for file in files for thread in file.moved()):
        if back[key := (text.key(thread.line), thread.mark)] > 0:
            back[key] -= 1
            thread.dropped = True
    plans = {file.now.path: each for file in files if (each := file.plan())}
    for file in files:
        _rename_back(file, plans)
    return [each for each in plans.values() if each.new != each.old or each.conflicts]
