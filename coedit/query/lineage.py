"""The versions of each changed file, through its renames."""

from itertools import pairwise

from coedit.query.view import View
from coedit.store import versions
from coedit.store.versions import Version

_MAX_VERSIONS = 2000


def _continues(view: View, old: Version, new: Version) -> bool:
    marks = set(versions.body(view.store, old).marks)
    return old.content == new.content or not marks.isdisjoint(versions.body(view.store, new).marks)


def lineages(view: View) -> list[list[Version]]:
    """Oldest first. A name that a file has left starts afresh, as absent."""
    changed, floor = versions.since_head(view.store, view.tree), versions.floor(view.store, view.tree)
    paths = {path for now in changed for path in (now.path, now.source) if path}
    histories = [versions.history(view.store, view.tree, path, floor, limit=_MAX_VERSIONS) for path in paths]
    steps = sorted((step for history in histories for step in pairwise(history)), key=lambda step: step[1].id)
    previous = {new.id: old for old, new in steps}
    vanished: dict[str, list[tuple[Version, Version]]] = {}
    for old, new in steps:
        if old.content and not new.content:
            vanished.setdefault(old.source or old.path, []).append((old, new))
    for new in (new for old, new in steps if new.content and not old.content):
        earlier = [step for step in vanished.get(new.source or new.path, ()) if step[0].id < new.id]
        for old, absent in earlier[-1:]:
            if old.path != new.path and absent.id in previous and _continues(view, old, new):
                previous[new.id] = previous.pop(absent.id)
    found = [[now] for now in changed]
    for lineage in found:
        while lineage[-1].id in previous:
            lineage.append(previous[lineage[-1].id])
    return [lineage[::-1] for lineage in found]
