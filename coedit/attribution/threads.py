"""Every line that a file has had, in order, with what each replaced.

Marks are absolute, so a line is known by its mark and its key wherever it turns up: respaced, moved, in another file,
or back from a stash. A thread is one stay of a line, in one place and one form.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from coedit.attribution import lines as text
from coedit.attribution.marks import verdict_of
from coedit.attribution.rewrap import rewrapped
from coedit.git.diff import Hunk

_NEARBY = 12


@dataclass(eq=False)
class Step:
    """The change from one version of a file to the next."""

    order: int
    verdicts: Collection[int]
    chosen: bool
    """It is one of those to take out."""
    replay: bool
    """Git or coedit made it, out of text that was there before."""
    recent: bool
    """It leads from the last time that the file was as HEAD has it to the present, and is no detour."""


@dataclass(eq=False)
class Stitch:
    """Lines that one step replaced with others."""

    weave: "Weave"
    step: Step
    old: list["Thread"]
    new: list["Thread"]
    rewrap: bool = False


@dataclass(eq=False)
class Thread:
    line: bytes
    mark: int
    hand: int
    born: Stitch
    died: Stitch | None = None
    taken: int = 0
    """The verdict that ended it, if that is a chosen one."""
    earlier: "Thread | None" = None
    later: "Thread | None" = None
    committed: bool = False
    free: bool = False
    """It lies in the part of the tree that may be changed."""

    def stays(self) -> Iterator["Thread"]:
        """This thread, and the later ones of its line."""
        thread: Thread | None = self
        while thread:
            yield thread
            thread = thread.later


def _likenesses(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """Pairs of an old line and a new one that keeps half its words, the likest first."""
    before, scored = [text.words(line) for line in old], []
    for j, line in enumerate(new if old else ()):
        middle, after = j * len(old) // len(new), set(text.words(line))
        for i in range(max(middle - _NEARBY, 0), min(middle + _NEARBY, len(old))):
            if before[i] and (share := sum(word in after for word in before[i]) / len(before[i])) >= 0.5:
                scored.append((-share, abs(i - middle), i, j))
    return [(i, j) for _, _, i, j in sorted(scored)]


def _between(indexes: Iterable[int], paired: Collection[int]) -> list[list[int]]:
    """The runs before, between and after the paired lines, each but the last ending with one."""
    runs: list[list[int]] = [[]]
    for index in indexes:
        runs[-1].append(index)
        runs += [[]] * (index in paired)
    return runs


def _rewraps(old: Sequence[bytes], new: Sequence[bytes], changes: Sequence[Hunk]) -> list[tuple[set[int], set[int]]]:
    groups: list[tuple[set[int], set[int]]] = []
    for i, j in rewrapped(old, new, changes):
        if not (groups and (i in groups[-1][0] or j in groups[-1][1])):
            groups.append((set(), set()))
        groups[-1][0].add(i)
        groups[-1][1].add(j)
    gone, come = set(text.removed(changes)), set(text.added(changes))
    return [(before & gone, after & come) for before, after in groups]


class _Cut:
    """A diff, cut into the smallest replacements that stand alone, and where each new line goes among the old."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes], changes: Sequence[Hunk]) -> None:
        self.rewraps = _rewraps(old, new, changes)
        self.parts: list[tuple[Sequence[int], Sequence[int]]] = []
        self.after: dict[int, int] = {}
        wrapped_old, wrapped_new = (set[int]().union(*(group[side] for group in self.rewraps)) for side in (0, 1))
        for hunk in changes:
            gone, come = [i for i in hunk.old if i not in wrapped_old], [j for j in hunk.new if j not in wrapped_new]
            paired_old, paired_new = set[int](), set[int]()
            for i, j in _likenesses([old[i] for i in gone], [new[j] for j in come]):
                if gone[i] not in paired_old and come[j] not in paired_new:
                    paired_old.add(gone[i])
                    paired_new.add(come[j])
                    self.parts.append(([gone[i]], [come[j]]))
            last = hunk.old.start - 1
            for before, after in zip(_between(hunk.old, paired_old), _between(hunk.new, paired_new), strict=True):
                last = before[-1] if before else last
                rest_old = [i for i in before if i not in paired_old and i not in wrapped_old]
                rest_new = [j for j in after if j not in paired_new and j not in wrapped_new]
                if len(before) == len(after) and len(rest_old) == len(rest_new):
                    self.parts += [([i], [j]) for i, j in zip(rest_old, rest_new, strict=True)]
                    self.after |= zip(after, before, strict=True)
                else:
                    self.parts.append((rest_old, rest_new))
                    self.after |= {
                        j: last - (j not in paired_new and last in paired_old and bool(before)) for j in after
                    }


@dataclass(eq=False)
class Weave:
    threads: list[Thread] = field(default_factory=list)
    alive: list[Thread] = field(default_factory=list)
    open: bool = False
    """Lines may be put back into it."""

    def add(self, step: Step, rows: Sequence[tuple[bytes, int, int]], taken: Callable[[bytes], int]) -> None:
        """The next version, as lines with marks and hands. `taken` gives the chosen verdict that removed a line."""
        old, lines = self.alive, [line for line, _, _ in rows]
        changes = text.diff([_identity(t.line, t.mark) for t in old], [_identity(*row[:2]) for row in rows])
        cut, sources = _Cut([thread.line for thread in old], lines, changes), text.sources(changes, len(rows))
        new = {j: old[i] for j, i in enumerate(sources) if i >= 0}
        # A diff may take the undoing of a move for a move of the lines around it. The hands tell.
        respaced = {
            j: sources[j] for j, t in new.items() if t.line != lines[j] or (step.replay and t.hand != rows[j][2])
        }
        for parts in (cut.rewraps, cut.parts, [([i], [j]) for j, i in respaced.items()]):
            for before, after in parts:
                stitch = Stitch(self, step, [old[i] for i in before], [], parts is cut.rewraps)
                new |= {j: Thread(*rows[j], stitch) for j in after}
                stitch.new = [new[j] for j in after]
                for thread in stitch.old:
                    thread.died, thread.taken = stitch, taken(thread.line)
        for j, i in respaced.items():
            old[i].later, new[j].earlier = new[j], old[i]
        self._place([(new[j], old[i] if i >= 0 else None) for j, i in sorted((cut.after | respaced).items())], step)
        self.alive = [new[j] for j in range(len(rows))]

    def _place(self, new: Sequence[tuple[Thread, Thread | None]], step: Step) -> None:
        """Each thread goes after the one given, but a line that comes back takes its old place among the dead."""
        threads, result, position = self.threads, list[Thread](), 0
        after: dict[Thread | None, int] = {thread: index + 1 for index, thread in enumerate(threads)} if new else {}
        gaps, places = [0], dict[tuple[int, bytes], list[tuple[int, int]]]()
        for index, thread in enumerate(threads if new else (), 1):
            gaps.append(index if not thread.died or (thread.died.step is step and thread.later) else gaps[-1])
            if thread.died and thread.died.step is not step:
                line = _identity(thread.line, thread.mark)
                places.setdefault((gaps[-1], line), []).append((-thread.died.step.order, index))
        for thread, anchor in new:
            stop = after.get(anchor, 0)
            known = () if thread.earlier else places.get((gaps[stop], _identity(thread.line, thread.mark)), ())
            stop = min((place for place in known if place[1] > position), default=(0, max(stop, position)))[1]
            result += [*threads[position:stop], thread]
            position = stop
        self.threads = result + threads[position:]


def _identity(line: bytes, mark: int) -> bytes:
    return b"%d %s" % (mark, text.key(line))


def join(weaves: Iterable[Weave]) -> None:
    """Tie each thread to the earlier one of its line. Of a move between files, either end may be recorded first."""
    threads = [thread for weave in weaves for thread in weave.threads]
    events = [(t.died.step.order, False, t) for t in threads if t.died and not t.later]
    events += [(t.born.step.order, True, t) for t in threads if not t.earlier]
    left: dict[bytes, list[Thread]] = {}
    arrived: dict[bytes, list[Thread]] = {}
    for order, is_birth, thread in sorted(events, key=lambda event: event[:2]):
        line, born = _identity(thread.line, thread.mark), thread.born
        if not is_birth:
            last = arrived[line][-1].born if arrived.get(line) else born
            if last.weave is not born.weave and born.step.order < last.step.order < order:
                thread.later = arrived[line].pop()
                thread.later.earlier = thread
            else:
                left.setdefault(line, []).append(thread)
        elif left.get(line):
            thread.earlier = left[line].pop()
            thread.earlier.later = thread
        elif verdict_of(thread.mark) not in born.step.verdicts:
            arrived.setdefault(line, []).append(thread)
