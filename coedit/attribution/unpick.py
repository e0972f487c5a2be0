"""Taking some changes out of the history of a tree's files while keeping the rest.

Each line is decided once, so none is doubled. The chosen agents' uncommitted lines go. A line that they took out comes
back, unless something that stays stands in its place. A line that they moved or respaced is put as it was before.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import groupby

from coedit.attribution import lines as text
from coedit.attribution.threads import Stitch, Thread, Weave


class Fate(Enum):
    KEPT = auto()
    DROPPED = auto()
    REPLACED = auto()
    """It is gone, and a line that stays has its place."""
    GONE = auto()


def _cause(thread: Thread, died: Stitch, causes: dict[Thread, Stitch]) -> Stitch:
    """The stitch that answers for a thread's end. A stash's pop or an editor's redo only repeats an earlier one."""
    before = thread.earlier
    if thread.taken or not (before and before.taken and before.died) or before.died.step is thread.born.step:
        return died
    first = causes.get(before, before.died)
    if died.step.replay or any(stay.born.step is died.step for new in first.new for stay in new.stays()):
        thread.taken = before.taken
        return first
    return died


def _original(thread: Thread) -> Thread:
    """The thread of which this one is only a replay, as after an undo, a stash or an earlier revert."""
    before, step = thread.earlier, thread.born.step
    if step.chosen or not thread.hand or (before and before.died and before.died.step is step and not step.replay):
        return thread
    while before and (before.hand, before.line) != (thread.hand, thread.line):
        before = before.earlier
    return _original(before) if before else thread


def _origin(thread: Thread) -> Thread:
    """Where a line was, and in what form, before the chosen changes last moved or respaced it."""
    while True:
        placed = _original(thread)
        before, born = placed.earlier, placed.born
        if not (before and before.taken and before.died and born.step.chosen and born.step.recent):
            return thread
        if not (before.born.weave.open and (before.born.weave is born.weave or before.died.step.recent)):
            return thread
        thread = before


def _put_back_unasked(thread: Thread, committed: bool) -> bool:
    """Whether a chosen change undid someone's deletion. An uncommitted line goes only for one that it ousted."""
    before, born = thread.earlier, thread.born
    if not (before and before.died and born.step.chosen and born.step.recent) or before.taken:
        return False
    deleted = before.died.step
    if deleted is born.step or deleted.replay or not deleted.recent or before.born.weave is not born.weave:
        return False
    return committed or any(old.taken for old in born.old)


def _retyped(threads: Sequence[Thread]) -> dict[Thread, Thread]:
    """Lines about to come back that someone has since written again, and nothing else, in the same place."""
    runs = [list(run) for _, run in groupby(threads, lambda thread: None if thread.died else thread.born.step)]
    found: dict[Thread, Thread] = {}
    for number, run in enumerate(runs):
        if any(thread.died or thread.earlier for thread in run) or not any(text.has_content(t.line) for t in run):
            continue
        back: dict[bytes, list[Thread]] = {}
        for thread in (thread for beside in runs[max(number - 1, 0) : number + 2] for thread in beside):
            if thread.died and thread.died.step.order < run[0].born.step.order and thread not in found:
                back.setdefault(text.key(thread.line), []).append(thread)
        pairs = {back[key].pop(0): thread for thread in run if back.get(key := text.key(thread.line))}
        found |= pairs if len(pairs) == len(run) else {}
    return found


class Unpicking:
    """`theirs` says whether a mark is wholly a chosen agent's, and `historic` whether it stands for a commit's line."""

    def __init__(self, weaves: Sequence[Weave], theirs: Callable[[int], bool], historic: Callable[[int], bool]) -> None:
        self._theirs, self._historic = theirs, historic
        threads = sorted((t for weave in weaves for t in weave.threads), key=lambda thread: thread.born.step.order)
        causes: dict[Thread, Stitch] = {}
        for thread in threads:
            thread.committed |= bool(thread.earlier and thread.earlier.committed)
            if thread.died:
                causes[thread] = _cause(thread, thread.died, causes)
        self._fates = {t: self._standing(t) if t.free else Fate.KEPT for t in threads if not t.died}
        ended: dict[Stitch, list[Thread]] = {}
        for thread, cause in causes.items():
            ended.setdefault(cause, []).extend([] if thread.later else [thread])
        for stitch in sorted(ended, key=lambda stitch: -stitch.step.order):
            self._decide(stitch, ended[stitch])
        self._shown = {_origin(t) if t.free or t.died else t for t, fate in self._fates.items() if fate is Fate.KEPT}

    def _standing(self, thread: Thread) -> Fate:
        """The fate of a line that is there, or that the undoing of a later change has brought back."""
        own = self._theirs(thread.mark) and not thread.committed
        return Fate.DROPPED if own or _put_back_unasked(_origin(thread), thread.committed) else Fate.KEPT

    def _decide(self, stitch: Stitch, ended: Sequence[Thread]) -> None:
        heirs = [[*thread.stays()][-1] for thread in stitch.new if not thread.earlier]
        fates = {self._fates.get(heir, Fate.GONE) for heir in heirs}
        whole = fates <= {Fate.KEPT, Fate.DROPPED} and not any(heir.committed for heir in heirs)
        if stitch.rewrap and stitch.step.chosen and stitch.step.recent and whole and any(heir.free for heir in heirs):
            self._fates |= dict.fromkeys(heirs, Fate.DROPPED)
            fates = {Fate.DROPPED}
        stands = bool(fates & {Fate.KEPT, Fate.REPLACED})
        for thread in ended:
            uncommitted = thread.committed or stitch.step.recent or bool(thread.died and thread.died.step.recent)
            if stitch.rewrap and heirs:
                undone = fates == {Fate.DROPPED}
            elif Fate.DROPPED in fates:
                undone = bool(thread.taken) and (uncommitted or not self._historic(thread.mark))
            else:
                undone = bool(thread.taken) and uncommitted and thread.free and not stands
            self._fates[thread] = self._standing(thread) if undone else Fate.REPLACED if stands else Fate.GONE

    def result(self, weave: Weave) -> list[Thread]:
        threads = [thread for thread in weave.threads if thread in self._shown]
        again = _retyped(threads)
        copies = set(again.values())
        return [replace(t, line=again[t].line) if t in again else t for t in threads if t not in copies]
