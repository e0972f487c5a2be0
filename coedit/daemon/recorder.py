"""Turning readings into versions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from coedit.attribution import lines as text
from coedit.attribution.buffers import same_text
from coedit.attribution.carry import Carried, Edit, carry
from coedit.attribution.declared import Declared, is_utf8
from coedit.attribution.marks import BROUGHT, Text, detail_of, mark, verdict_of
from coedit.attribution.renames import pair
from coedit.attribution.windows import Evidence, Power, decide
from coedit.daemon import losses
from coedit.daemon.readings import Reader, Reading
from coedit.git import state
from coedit.git.diff import Hunk, blob_id
from coedit.git.disk import Kind, kind_of
from coedit.git.repo import SYMLINK
from coedit.history.texts import blob_lines, committed_text, known_text
from coedit.store import verdicts, versions
from coedit.store.versions import Body, Version

if TYPE_CHECKING:
    from coedit.daemon.tree import Tree


def baseline(tree: "Tree", path: str) -> Version:
    """The path's settled version. One that has not been touched starts as HEAD has it."""
    if found := versions.current(tree.store, tree.name, path):
        return found
    entry, limit = tree.repo.entry(tree.head, path), tree.settings.maxFileBytes
    data = tree.repo.blob(entry.id, limit) if entry and not tree.held_by_lfs(path) else None
    version, body = Version(path, tree.settled, Kind.ABSENT, "", "", 0), Body()
    if entry:
        data = data and tree.filters.smudge(path, entry.id, data)
        kind = Kind.OPAQUE if data is None else Kind.LINK if entry.mode == SYMLINK else kind_of(data)
        version = Version(
            path, tree.settled, kind, entry.id if data is None else blob_id(data), entry.id, entry.mode & 0o777
        )
    if data and tree.head and version.kind is Kind.TEXT:
        lines, source = text.split(data), committed_text(tree.repo, tree.store, tree.head, path, limit)
        body = Body(
            lines, [source.marks[i] if i >= 0 else BROUGHT for i in text.matches(source.lines, lines)], [0] * len(lines)
        )
    return versions.add(tree.store, tree.name, version, data, body, is_dirty=False)


def blend(tree: "Tree") -> Callable[[int, int], int]:
    """A reworked line keeps the latest earlier verdict that is not its last writer's side."""

    def blended(last: int, earlier: int) -> int:
        mine, theirs = (verdicts.get(tree.store, verdict_of(each)) for each in (last, earlier))
        if mine.commit or theirs.commit or last == earlier:
            return last
        other = detail_of(earlier) if mine.origin is theirs.origin and detail_of(earlier) else verdict_of(earlier)
        return mark(verdict_of(last), detail_of(last) or other)

    return blended


class Change:
    """One file's change: the verdicts that it needs, and what `carry` is told of it."""

    def __init__(self, reader: Reader, reading: Reading, before: Version, source: Version | None = None) -> None:
        self.reader, self.tree, self.reading, self.before, self.path = (
            reader,
            reader.tree,
            reading,
            before,
            reading.path,
        )
        self.source = source or before
        if self.source.kind is Kind.OPAQUE and reading.lines:  # Nobody knows which of them were there before.
            reading.evidence = replace(reading.evidence, unplaced=True)
        self.old = versions.body(self.tree.store, self.source)
        self.buffer = self.tree.buffers.get(self.path)
        self.windows = [window for window in self.tree.windows if window.id in reading.evidence.windows]
        data = reading.file.data or b""
        self.declared = {w.id: Declared(w.new_text, data) for w in self.windows if w.new_text is not None}
        self.ids: dict[Evidence, int] = {}
        self._replaced: dict[tuple[int, range], bytes] = {}
        known = versions.with_blob(self.tree.store, self.tree.name, self.path, reading.blob) if reading.lines else None
        self.known = versions.body(self.tree.store, known) if known else None
        if self.known and len(self.known.lines) != len(reading.lines):
            self.known = None

    def _verdict(self, evidence: Evidence) -> int:
        if evidence not in self.ids:
            verdict = decide(self.path, evidence, self.windows)
            self.ids[evidence] = verdicts.add(self.tree.store, self.tree.name, self.path, verdict, evidence)
        return self.ids[evidence]

    def _explained(self, answers: dict[int, bool], reported: bool, typed: bool) -> int:
        yes, no = (tuple(id for id, answer in answers.items() if answer is wanted) for wanted in (True, False))
        return self._verdict(
            replace(self.reading.evidence, explained=yes, unexplained=no, reported=reported, typed=typed)
        )

    @cached_property
    def verdict(self) -> int:
        """Of the change as a whole, which is all there is to say of lines that it removes or respaces."""
        answers = {id: declared.present or not self.reading.lines for id, declared in self.declared.items()}
        if self.reading.file.kind is Kind.ABSENT:
            answers |= {w.id: True for w in self.windows if w.power is Power.MOVE and w.names(self.path)}
        reported = bool(self.buffer and self.buffer.unsaved and same_text(self.buffer.lines, self.reading.lines))
        return self._explained(answers, reported, False)

    @cached_property
    def _utf8(self) -> bool:
        return is_utf8(self.reading.file.data or b"")

    def author(self, line: bytes, hunk: Hunk) -> int:
        if not (self.declared or self.buffer):
            return mark(self.verdict)
        answers = {}
        for id, declared in self.declared.items():
            if (id, hunk.old) not in self._replaced:
                self._replaced[id, hunk.old] = b"".join(declared.key(self.old.lines[index]) for index in hunk.old)
            answers[id] = declared.explains(line, self._replaced[id, hunk.old])
        typed = self.buffer.typed(line, self._utf8) if self.buffer else None
        return mark(self._explained(answers, typed is not None, bool(typed)))

    @cached_property
    def committed(self) -> set[bytes]:
        """The keys of the file's lines in the commit that it was settled against."""
        if self.source.blob == self.tree.repo.blob_id(self.tree.head, self.source.path):
            return set(map(text.key, self.old.lines))
        paths = dict.fromkeys(filter(None, (self.source.path, self.source.source)))
        limit = self.tree.settings.maxFileBytes
        return {text.key(line) for path in paths for line in blob_lines(self.tree.repo, self.tree.head, path, limit)}

    def brought(self) -> Iterator[Text]:
        tree, by_git = self.tree, self.reading.evidence.by_git or any(w.power is Power.MOVE for w in self.windows)
        if by_git:
            yield from filter(
                None, (known_text(tree.repo, tree.store, id, self.path) for id in state.stashed(tree.repo))
            )
        unchanged = {"", self.tree.repo.blob_id(tree.head, self.path)}
        for commit in (*self.reader.heads, *self.reader.incoming[:200]):
            for path in dict.fromkeys((self.path, self.source.path)):
                if (blob := self.tree.repo.blob_id(commit, path)) not in unchanged:
                    unchanged.add(blob)
                    yield committed_text(tree.repo, tree.store, commit, path, tree.settings.maxFileBytes)
        if tree.head and (by_git or self.source.kind is Kind.OPAQUE):
            yield committed_text(tree.repo, tree.store, tree.head, self.path, tree.settings.maxFileBytes)

    def edit(self) -> Edit:
        return Edit(
            self.path, self.old, self.reading.lines, self.author, self.known.marks if self.known else None,
            self.brought, self.reading.evidence.by_git, lambda: self.committed,
        )  # fmt: skip

    def _body(self, carried: Carried) -> Body:
        old, lines = self.old, self.reading.lines
        if self.known:
            return Body(lines, carried.marks, self.known.hands, self.known.gone)
        own = {self.verdict, *self.ids.values()}
        hands = [old.hands[i] if i >= 0 else 0 for i in text.sources(carried.exact, len(lines))]
        for index in text.added(carried.exact):
            wrote = verdict_of(carried.marks[index])
            hands[index] = wrote if wrote in own else self.verdict
        removed = [old.lines[index] for index in text.removed(carried.changes)] if lines else []
        gone = {text.fingerprint(line): self.verdict for line in removed if text.key(line) in self.committed}
        was_clean = self.source.blob == self.tree.repo.blob_id(self.tree.head, self.source.path)
        return Body(lines, carried.marks, hands, gone if was_clean else {**old.gone, **gone})

    def record(self, carried: Carried) -> Version:
        tree, reading, file = self.tree, self.reading, self.reading.file
        body, added = self._body(carried), text.added(carried.exact)
        source = self.source.source or (self.source.path if self.source is not self.before else None)
        version = Version(
            self.path, reading.evidence.time, file.kind, file.content, reading.blob, file.mode,
            list(dict.fromkeys([self.verdict, *self.ids.values()])), len(added), len(text.removed(carried.exact)),
            source if file.kind is not Kind.ABSENT and source != self.path else None,
        )  # fmt: skip
        dirty = reading.blob != self.tree.repo.blob_id(tree.new_head, self.path)
        if self.buffer:
            self.buffer.saved(reading.lines, [reading.lines[index] for index in added])
        return versions.add(tree.store, tree.name, version, file.data, body, dirty)


def _renames(tree: "Tree", readings: Sequence[Reading], befores: dict[str, Version]) -> dict[str, Version]:
    """The version that each new file continues: one that vanished with it, or one that is still missing."""
    new = {r.path: r for r in readings if r.file.kind is not Kind.ABSENT and befores[r.path].kind is Kind.ABSENT}
    gone = {r.path: befores[r.path] for r in readings if r.file.kind is Kind.ABSENT and befores[r.path].content}
    if not (new and gone):
        return {}
    by_content = {version.content: path for path, version in gone.items()}
    same = {path: by_content.pop(r.file.content) for path, r in new.items() if r.file.content in by_content}
    old = {path: versions.body(tree.store, gone[path]).lines for path in gone.keys() - set(same.values())}
    similar = pair(old, {path: reading.lines for path, reading in new.items() if path not in same})
    return {path: gone[source] for path, source in (same | similar).items()}


def _paced(changes: Iterable[Change], breathe: Callable[[], None]) -> Iterator[Edit]:
    for change in changes:
        yield change.edit()
        breathe()


def settle(reader: Reader, readings: Sequence[Reading], breathe: Callable[[], None]) -> None:
    """Record files that changed together."""
    tree, befores = reader.tree, {}
    for reading in readings:
        befores[reading.path] = baseline(tree, reading.path)
        breathe()
    renames = _renames(tree, readings, befores)
    renamed = {source.path: path for path, source in renames.items()}
    changes, blended = [], cache(blend(tree))
    for reading in readings:
        changes.append(Change(reader, reading, befores[reading.path], renames.get(reading.path)))
        if reading.path in renamed:
            changes[-1].old = Body()
        breathe()
    done = []
    for change, carried in zip(changes, carry(_paced(changes, breathe), tree.departures.recall, blended), strict=True):
        done.append((change, carried))
        breathe()
    # Only now is it known which of the lines that left one file have arrived in another.
    for change, carried in done:
        version = change.record(carried)
        tree.departures.save(carried.departures, reader.now)
        if change.path not in renamed:
            losses.record(change, carried, version)
        breathe()
