"""Planning the return of lost human work."""

import os
from collections import Counter
from collections.abc import Sequence

from coedit.attribution import lines as text
from coedit.errors import CoeditError
from coedit.git.diff import Hunk
from coedit.git.disk import Kind
from coedit.query.plans import Cell, Plan, cells, to_cells, to_version
from coedit.query.view import View
from coedit.store import losses, versions
from coedit.store.losses import Lost
from coedit.store.versions import Body, Version


def _now(view: View, path: str) -> Version:
    found = versions.current(view.store, view.tree, path)
    if not found:
        raise CoeditError(f"No change to {path} is recorded. See what is: coedit log")
    return found


def _blocks(before: Body, changes: Sequence[Hunk], wanted: set[int]) -> dict[int, list[int]]:
    """The lost lines to put in ahead of each line. A diff matches the commonplace lines of a lost block, such as
    `return None`, with those of whatever took its place; the block needs its own all the same."""
    counts, marks = Counter(map(text.key, before.lines)), {before.marks[index] for index in wanted}

    def is_common(index: int) -> bool:
        return counts[text.key(before.lines[index])] > 1 or not text.has_content(before.lines[index])

    blocks, at = dict[int, list[int]](), 0
    for previous, hunk in zip([None, *changes], changes, strict=False):
        gap = range(previous.old.stop, hunk.old.start) if previous and previous.new and hunk.new else range(0)
        if 0 < len(gap) <= 4 and all(map(is_common, gap)) and wanted.issuperset((gap.start - 1, gap.stop)):
            blocks[at] += gap
        else:
            at = hunk.new.start
        lost = not wanted.isdisjoint(hunk.old)
        inside = [i for i in hunk.old if i in wanted or (lost and is_common(i) and before.marks[i] in marks)]
        blocks.setdefault(at, []).extend(inside)
    return blocks


def _woven(now: list[Cell], lost: Lost, before: Body, after: Body) -> list[Cell]:
    """Lost lines go back where they were, ahead of whatever took their place."""
    lines, old, result = [cell.line for cell in now], cells(before, put_in=True), list[Cell]()
    revived, respaced, changes = set(lost.revived), set(lost.respaced), text.align(before.lines, lines)
    dropped = {index for index, source in enumerate(text.matches(after.lines, lines)) if source in revived}
    elsewhere = {text.key(lines[index]) for index in text.added(changes) if text.has_content(lines[index])}
    rewritten = {index for index in lost.living if text.key(before.lines[index]) in elsewhere}
    blocks = _blocks(before, changes, set(lost.lines) - rewritten)
    for index, source in enumerate(text.sources(changes, len(now))):
        result += [old[each] for each in blocks.get(index, ())]
        result += [] if index in dropped else [old[source] if source in respaced else now[index]]
    return result + [old[each] for each in blocks.get(len(now), ())]


def lost_work(view: View, path: str) -> Plan:
    found = losses.of_path(view.store, view.tree, path)
    inside = {
        lost.path for lost in losses.of_tree(view.store, view.tree) if lost.path.startswith(f"{path}/".lstrip("/"))
    }
    if not found and (inside or os.path.isdir(f"{view.repo.root}/{path}")):
        raise CoeditError(
            f"{path or '.'} is a folder. Name one file: {', '.join(sorted(inside)[:20]) or 'none is lost'}"
        )
    if not found:
        raise CoeditError(f"Nothing of {path} is lost. For an earlier version, see: coedit log {path}")
    # What was replaced openly, before the last commit, comes back only if nothing else is lost.
    found = [lost for lost in found if lost.alarm or lost.after > versions.before_head(view.store, view.tree)] or found
    now = _now(view, path)
    whole: Version | None = now
    woven = cells(versions.body(view.store, now))
    for lost in reversed(found):
        before, after = versions.get(view.store, lost.before), versions.get(view.store, lost.after)
        if not (before and after):
            continue
        if whole and (whole.kind is not Kind.TEXT or (lost.whole and whole.content == after.content)):
            whole, woven = before, cells(versions.body(view.store, before), put_in=now.kind is Kind.TEXT)
        elif lost.whole and before.content:
            if found == [lost]:
                raise CoeditError(
                    f"{path} has changed since it was lost. To replace it all the same, add: --to {before.id}"
                )
        elif not lost.whole:
            whole, woven = (
                None,
                _woven(woven, lost, versions.body(view.store, before), versions.body(view.store, after)),
            )
    return (
        to_version(view, now, whole)
        if whole
        else to_cells(view, now, woven, now.mode or (before.mode if before else 0))
    )


def recorded_version(view: View, path: str, change: int) -> Plan:
    wanted = versions.get(view.store, change) if 0 < change < 1 << 62 else None
    if not wanted or wanted.path != path:
        raise CoeditError(f"{change} is not a recorded change of {path}. List them with: coedit log {path}")
    return to_version(view, _now(view, path), wanted)
