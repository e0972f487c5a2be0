"""Planning the return of lost human work."""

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
    inserted = {hunk.new.start: [old[index] for index in hunk.old if index in wanted] for hunk in changes}
    for index, source in enumerate(text.sources(changes, len(now))):
        result += inserted.get(index, ())
        result += [] if index in dropped else [old[source] if source in respaced else now[index]]
    return result + inserted.get(len(now), [])


def lost_work(view: View, path: str) -> Plan:
    found = losses.of_path(view.store, view.tree, path)
    if not found:
        raise CoeditError(f"Nothing of {path} is lost. For an earlier version, see: coedit log {path}")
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
            whole, woven = before, []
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
