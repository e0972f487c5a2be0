"""Recording the commits that the reflog has gained, in the right order with the changes to the tree."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from coedit.attribution.carry import carry
from coedit.attribution.marks import Text
from coedit.daemon.change import Change
from coedit.daemon.readings import Reader, Reading
from coedit.daemon.recorder import baseline, blend, settle
from coedit.git.disk import File, Kind
from coedit.history.added import Added
from coedit.history.noting import Noter
from coedit.store import versions


def _unseen(
    reader: Reader, read: Mapping[str, Reading], file: Added, sources: Callable[[], Iterable[Text]]
) -> Sequence[int]:
    """Content that was committed without being seen in the tree is carried from the working version, like any save."""
    tree, reading = reader.tree, read.get(file.path)
    evidence = reading.evidence if reading else reader.evidence(file.path)
    if reading and reader.checked_out(file.path, reading.blob):  # That says nothing of how the commit came by it.
        evidence = replace(evidence, by_git=False)
    if not reading and not file.old_path and tree.repo.ignored([file.path]):  # It was not watched.
        evidence = replace(evidence, unplaced=True)
    before = baseline(tree, file.path)
    earlier = versions.history(tree.store, tree.name, file.path, versions.floor(tree.store, tree.name), limit=50)[::-1]
    source = next((version for version in earlier if version.content), None) or baseline(
        tree, file.old_path or file.path
    )
    staged = Reading(file.path, File(Kind.TEXT, file.blob, b"".join(file.lines)), file.blob, evidence)

    def brought() -> Iterable[Text]:
        yield from sources()
        yield from (versions.body(tree.store, version) for version in earlier)

    edit = replace(Change(reader, staged, before, source).edit(), brought=brought)
    return next(carry([edit], lambda *_: (), blend(tree))).marks


def settle_with(reader: Reader, readings: Sequence[Reading]) -> None:
    """Commits that brought text into the tree are recorded before it, and commits made from it after."""
    tree, moves = reader.tree, reader.moves
    noter = Noter(tree.repo, tree.store, moves, tree.settings.maxFileBytes, tree.breathe)
    tree.commits = [*tree.commits, *(move.new for move in moves if move.may_commit)][-20:]
    last = max((index + 1 for index, move in enumerate(moves) if not move.plain), default=0)
    unseen = partial(_unseen, reader, {reading.path: reading for reading in readings})
    for move in moves[:last]:
        noter.record(move, unseen)
    if readings:
        settle(reader, readings, tree.breathe)
    for move in moves[last:]:
        noter.record(move, unseen)
