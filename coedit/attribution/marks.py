"""How a line points at its origin.

A mark is one integer: the id of a verdict, and a detail. Lines hold no origin of their own, so late evidence relabels
one verdict and every line follows. For most verdicts the detail is the verdict of the line that this one reworked, or
0. A verdict that stands for a file in a commit has the line number there, and history says the rest when asked.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from coedit.attribution.lines import key
from coedit.results import Agent, Origin


def mark(verdict: int, detail: int = 0) -> int:
    return verdict << 32 | detail


def verdict_of(mark: int) -> int:
    return mark >> 32


def detail_of(mark: int) -> int:
    return mark & 0xFFFFFFFF


BROUGHT = mark(1)
"""Git wrote the line from a source not found. It is unknown until one is."""


@dataclass(frozen=True)
class Text:
    lines: Sequence[bytes] = ()
    marks: Sequence[int] = ()


@dataclass(frozen=True)
class Author:
    """What a mark, or an entry in a note, comes to."""

    origin: Origin
    agent: Agent | None = None
    agent_last: bool = False
    observed: bool = False
    time: float | None = None
    identity: str | None = None
    """The person whose typing another clone's note attests."""


UNKNOWN, UNRECORDED = Author(Origin.UNKNOWN), Author(Origin.UNRECORDED)


def reworked(last: Author, earlier: Author) -> Author:
    """The author of a line that `last` made out of one of `earlier`'s."""
    sides = {last.origin, earlier.origin}
    if last.origin is not Origin.UNKNOWN and (Origin.BOTH in sides or sides == {Origin.HUMAN, Origin.AGENT}):
        return replace(last, origin=Origin.BOTH, agent=last.agent or earlier.agent, observed=False)
    return last


def marks_of_added(text: Text, added: Sequence[int], base: Text, token: Callable[[int], int]) -> list[int]:
    """The marks of the lines that git's diff against `base` calls added.

    Among equal lines, git may call the old one added and the new one unchanged. Then the two swap marks.
    `token` makes equal those marks that may stand for the same committed line.
    """
    marks, wanted, inside = [text.marks[i] for i in added], {key(text.lines[i]) for i in added}, set(added)
    old = Counter((k, token(m)) for line, m in zip(base.lines, base.marks, strict=True) if (k := key(line)) in wanted)
    if not old:
        return marks
    spare: dict[bytes, list[int]] = {}
    for index, line in enumerate(text.lines):
        if index not in inside and (k := key(line)) in wanted:
            if old[k, token(text.marks[index])] > 0:
                old[k, token(text.marks[index])] -= 1
            else:
                spare.setdefault(k, []).append(text.marks[index])
    for position in reversed(range(len(added))):
        k = key(text.lines[added[position]])
        if spare.get(k) and old[k, token(marks[position])] > 0:
            old[k, token(marks[position])] -= 1
            marks[position] = spare[k].pop()
    return marks
