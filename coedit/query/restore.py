"""Planning the return of lost human work."""

import os
from collections import Counter

from coedit.attribution import lines as text
from coedit.errors import CoeditError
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


def _woven(now: list[Cell], lost: Lost, before: Body, after: Body) -> list[Cell]:
    """Lost lines go back where they were, ahead of whatever took their place."""
    lines, old, wanted = [cell.line for cell in now], cells(before, put_in=True), set(lost.lines)
    revived, respaced = set(lost.revived), set(lost.respaced)
    dropped = {index for index, source in enumerate(text.matches(after.lines, lines)) if source in revived}
    changes, result = text.align(before.lines, lines), list[Cell]()
    elsewhere = {text.key(lines[index]) for index in text.added(changes) if text.has_content(lines[index])}
    wanted -= {index for index in lost.living if text.key(before.lines[index]) in elsewhere}
    counts, inserted, at = Counter(map(text.key, before.lines)), dict[int, list[Cell]](), 0
    for previous, hunk in zip([None, *changes], changes, strict=False):
        # Where other text took a block's place, the diff matches the commonplace lines that both have.
        gap = range(previous.old.stop, hunk.old.start) if previous and previous.new and hunk.new else range(0)
        common = 0 < len(gap) <= 4 and all(
            counts[text.key(before.lines[i])] > 1 or not text.has_content(before.lines[i]) for i in gap
        )
        bridged = common and gap.start - 1 in wanted and gap.stop in wanted
        at = at if bridged else hunk.new.start
        inserted.setdefault(at, []).extend(
            old[i] for i in (*(gap if bridged else ()), *hunk.old) if i in wanted or i in gap
        )
    for index, source in enumerate(text.sources(changes, len(now))):
        result += inserted.get(index, ())
        result += [] if index in dropped else [old[source] if source in respaced else now[index]]
    return result + inserted.get(len(now), [])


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
