"""Taking some changes out of a file's history while keeping the rest."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from coedit.attribution import lines as text


@dataclass(eq=False)
class Thread:
    """One line, from the change that wrote it to the change that took it out."""

    line: bytes
    mark: int
    hand: int
    born: "Stitch | None" = None
    died: "Stitch | None" = None
    dropped: bool = False
    revived: bool = False


@dataclass(eq=False)
class Stitch:
    """Lines that one change replaced with others."""

    old: list[Thread]
    new: list[Thread]
    chosen: bool
    """The change is one of those to take out."""
    undone: bool = False


@dataclass
class Weave:
    """Every line that a file has had, in order."""

    threads: list[Thread] = field(default_factory=list)
    stitches: list[Stitch] = field(default_factory=list)
    alive: list[Thread] = field(default_factory=list)

    def add(self, rows: Iterable[tuple[bytes, int, int]], chosen: Callable[[Sequence[bytes]], bool]) -> None:
        """The next version, as lines with marks and hands. `chosen` is given the lines that a stitch takes out."""
        new = [Thread(*row) for row in rows]
        changes = text.diff([thread.line for thread in self.alive], [thread.line for thread in new])
        for index, source in enumerate(text.sources(changes, len(new))):
            if source >= 0:
                kept = self.alive[source]
                kept.line, kept.mark, kept.hand, new[index] = new[index].line, new[index].mark, new[index].hand, kept
        after: dict[Thread | None, list[Thread]] = {}
        for hunk in changes:
            old, born = [self.alive[i] for i in hunk.old], [new[i] for i in hunk.new]
            for gone, come in (
                zip(([t] for t in old), ([t] for t in born), strict=True) if len(old) == len(born) else [(old, born)]
            ):
                stitch = Stitch(gone, come, chosen([thread.line for thread in gone]))
                self.stitches.append(stitch)
                for thread in gone:
                    thread.died = stitch
                for thread in come:
                    thread.born = stitch
                after[gone[-1] if gone else self.alive[hunk.old.start - 1] if hunk.old.start else None] = come
        if after:
            self.threads = [
                *after.get(None, ()),
                *(t for thread in self.threads for t in (thread, *after.get(thread, ()))),
            ]
        self.alive = new

    def result(self) -> list[Thread]:
        return [thread for thread in self.threads if (thread.revived if thread.died else not thread.dropped)]


def _flat(threads: Iterable[Thread]) -> bytes:
    return b"".join(text.key(thread.line).replace(b",", b"") for thread in threads)


def unpick(
    weave: Weave,
    free: set[Thread],
    theirs: Callable[[int], bool],
    committed: Callable[[Thread], bool],
    wanted: Callable[[Stitch], bool],
) -> None:
    """Drop the `free` lines whose marks are `theirs`, and revive what they replaced.

    A line that the chosen changes only respaced or rewrapped goes too, since its earlier form comes back. `wanted`
    says whether a change that only deleted is to be undone.
    """
    for thread in free:
        thread.dropped = theirs(thread.mark)
    for stitch in reversed(weave.stitches):
        if not stitch.chosen:
            continue
        flat = _flat(stitch.old)
        present = [thread for thread in stitch.new if (thread.revived and not committed(thread)) or thread in free]
        for thread in present:
            thread.dropped |= theirs(thread.mark) or (
                bool(stitch.old) and _flat([thread]) in flat and not _stands(thread, stitch)
            )
        stitch.undone = any(thread.dropped for thread in present) if stitch.new else wanted(stitch)
        kept = Counter(text.key(thread.line) for thread in stitch.new if not thread.dropped)
        for thread in stitch.old if stitch.undone else ():
            kept[key := text.key(thread.line)] -= 1
            thread.revived = kept[key] < 0
    order = {stitch: number for number, stitch in enumerate(weave.stitches)}
    returned = {(text.key(t.line), t.mark): order[t.born] for t in weave.alive if t.born and not t.born.chosen}
    for thread in weave.threads:
        back_already = thread.died and returned.get((text.key(thread.line), thread.mark), -1) > order[thread.died]
        thread.revived &= not (thread.dropped or back_already)


def _stands(thread: Thread, stitch: Stitch) -> bool:
    """Whether the line is someone's own work and not a form of the lines that it replaced."""
    return thread.mark not in {old.mark for old in stitch.old}
