"""Carry: the one rule that gives new content its origins, for saves and commits alike.

In order: content the path has had before; lines that the diff matches, however respaced or rewrapped; text that comes
back; text that git brought; and the rest is the author's.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from coedit.attribution import lines as text
from coedit.attribution.marks import BROUGHT, Text
from coedit.attribution.returns import Departure, Recall, bring_back, departures
from coedit.attribution.rewrap import rewrapped
from coedit.git.diff import Hunk

_NEARBY = 12

Blend = Callable[[int, int], int]
"""The mark of a line that one mark's author made out of another's."""


@dataclass(frozen=True)
class Edit:
    path: str
    old: Text
    new: Sequence[bytes]
    author: Callable[[bytes, Hunk], int]
    """The mark for a line that nothing else accounts for."""
    known: Sequence[int] | None = None
    """The marks that this very content had before."""
    brought: Callable[[], Iterable[Text]] = tuple
    """The file in the commits that git took text from, best first. Called only if lines are left over."""
    by_git: bool = False
    committed: Callable[[], Collection[int]] = tuple
    """Which of the old lines are committed."""
    clean: bool = False
    """All of them are."""


@dataclass
class Carried:
    marks: list[int]
    exact: list[Hunk]
    changes: list[Hunk]
    """The diff that ignores whitespace."""
    departures: list[Departure]
    rewrapped: set[int] = field(default_factory=set)
    """Old lines whose text is still there."""
    reworked: dict[int, int] = field(default_factory=dict)
    """The new line that each of these old ones was altered into."""


def _match(edit: Edit, blend: Blend) -> Carried:
    old, exact = edit.old, text.diff(edit.old.lines, edit.new)
    changes = text.align(old.lines, edit.new, exact)
    marks = [old.marks[i] if i >= 0 else 0 for i in text.sources(changes, len(edit.new))]
    carried = Carried(marks, exact, changes, departures(edit.path, old, changes))
    joined: dict[int, int] = {}
    for i, j in rewrapped(old.lines, edit.new, changes):
        carried.rewrapped.add(i)
        joined[j] = (
            blend(joined[j], old.marks[i])
            if j in joined and text.has_content(old.lines[i])
            else joined.get(j, old.marks[i])
        )
    for j, mark in joined.items():
        marks[j] = mark
    return carried


def take(lines: Sequence[bytes], marks: list[int], sources: Iterable[Text]) -> None:
    """Fill in marks from other versions of the text: by diff, then by looking up lines that have real content."""
    wanted = [index for index, mark in enumerate(marks) if mark in (0, BROUGHT)]
    for source in sources if wanted else ():
        matched = text.matches(source.lines, lines)
        used = set(matched)
        spare = {text.key(line): i for i, line in enumerate(source.lines) if i not in used and text.has_content(line)}
        for index in wanted:
            found = matched[index] if matched[index] >= 0 else spare.pop(text.key(lines[index]), -1)
            marks[index] = source.marks[found] if found >= 0 else marks[index]
        wanted = [index for index in wanted if marks[index] in (0, BROUGHT)]
        if not wanted:
            return


def _reworks(edit: Edit, carried: Carried, hunk: Hunk, written: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Pairs of a new line and the uncommitted one that it replaces while keeping half its words, best first."""
    if edit.clean:
        return
    scored = []
    words = {i: text.words(edit.old.lines[i]) for i in hunk.old if i not in carried.rewrapped}
    for index in written:
        middle, kept = (
            hunk.old.start + (index - hunk.new.start) * len(hunk.old) // len(hunk.new),
            set(text.words(edit.new[index])),
        )
        for i in range(middle - _NEARBY, middle + _NEARBY):
            if (before := words.get(i)) and (share := sum(map(kept.__contains__, before)) / len(before)) >= 0.5:
                scored.append((-share, len(kept), abs(i - middle), index, i))
    paired, used = set(), set()
    for *_, index, i in sorted(scored):
        if index not in paired and i not in used:
            paired.add(index)
            used.add(i)
            yield from [(index, i)] * (i not in edit.committed())


def _finish(edit: Edit, carried: Carried, recall: Recall, blend: Blend) -> None:
    marks = carried.marks
    bring_back(edit.path, edit.new, marks, recall)
    if edit.known is not None:  # Only now, so that text which is back is not waited for any longer.
        marks[:] = edit.known
    if 0 in marks or BROUGHT in marks:
        take(edit.new, marks, edit.brought())
    if edit.by_git:
        bring_back(edit.path, edit.new, marks, recall, loosely=True)
    markers = text.conflict_markers(edit.new) if 0 in marks else set()
    for hunk in carried.changes:
        rest = [index for index in hunk.new if not marks[index]]
        for index in rest:
            marks[index] = BROUGHT if edit.by_git or index in markers else edit.author(edit.new[index], hunk)
        written = [index for index in rest if marks[index] != BROUGHT]
        for index, replaced in _reworks(edit, carried, hunk, written) if written and hunk.old else ():
            carried.reworked[replaced] = index
            marks[index] = blend(marks[index], edit.old.marks[replaced])


def carry(edits: Iterable[Edit], recall: Recall, blend: Blend) -> Iterator[Carried]:
    """Carry files that changed together. Departures come first, so a move keeps its author in either order."""
    matched = [(edit, _match(edit, blend)) for edit in edits]
    here: dict[tuple[str, int], list[tuple[Departure, int]]] = {}
    anywhere: dict[int, list[tuple[Departure, int]]] = {}
    for gone in (gone for _, carried in matched for gone in carried.departures):
        for line, offsets in gone.places().items():
            here.setdefault((gone.path, line), []).extend((gone, offset) for offset in offsets)
            if line & 1:
                anywhere.setdefault(line, []).extend((gone, offset) for offset in offsets)

    def recall_all(path: str, line: int) -> Iterable[tuple[Departure, int]]:
        elsewhere = (place for place in anywhere.get(line, [])[:8] if place[0].path != path)
        return chain(here.get((path, line), [])[:8], elsewhere, recall(path, line))

    for edit, carried in matched:
        _finish(edit, carried, recall_all, blend)
        yield carried
