"""The versions of each changed file, through its renames."""

from collections.abc import Sequence
from itertools import pairwise

from coedit.query.view import View
from coedit.results import Origin
from coedit.store import versions
from coedit.store.versions import Version

REPLAYS = ("git", "restore", "revert")
"""The actions that only put back text that was there before."""
_MAX_VERSIONS = 2000


def _continues(view: View, old: Version, new: Version) -> bool:
    marks = set(versions.body(view.store, old).marks)
    return old.content == new.content or not marks.isdisjoint(versions.body(view.store, new).marks)


def same(view: View, one: Version, other: Version) -> bool:
    if (one.path, one.content) != (other.path, other.content):
        return False
    return versions.body(view.store, one).marks == versions.body(view.store, other).marks


def _straight(view: View, lineage: Sequence[Version]) -> list[Version]:
    """Without the loops that git alone or the human alone has made, as by a stash and its pop or a cut and its undo."""
    found: list[Version] = []
    makers: list[object] = []
    for version in lineage:
        verdict = view.authors.verdict(version.verdicts[0]) if version.verdicts else None
        maker = verdict and ("replay" if verdict.action in REPLAYS else verdict.origin is Origin.HUMAN)
        twin = len(found) - 1
        while twin > 0 and maker and makers[twin] == maker and not same(view, found[twin], version):
            twin -= 1
        if found and maker and same(view, found[twin], version):
            del found[twin + 1 :], makers[twin + 1 :]
        else:
            found.append(version)
            makers.append(maker)
    return found


def lineages(view: View) -> list[tuple[Version, list[Version]]]:
    """Each file as it is now, and its versions, oldest first. A name that a file has left starts afresh, as absent."""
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
    return [(lineage[0], _straight(view, lineage[::-1])) for lineage in found]
