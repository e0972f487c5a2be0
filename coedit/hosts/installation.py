"""Wiring hosts into a repository, and the record that lets it be undone."""

import contextlib
import json
import os
import shutil
import tempfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from coedit.errors import CoeditError
from coedit.hosts import NAMES, module
from coedit.hosts.wiring import MARK, Addition, put_in, take_out
from coedit.locations import Location, follow
from coedit.results import Finding

RECORD = "hosts.json"
VERSION = 1


@dataclass(frozen=True)
class Entry:
    """One addition as it was made."""

    host: str
    worktree: str
    store: str
    addition: Addition
    original: str | None
    """The file without the addition; None if there was no file."""
    folders: int
    """How many folders above the file were made for it."""


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None


def _write(path: Path, text: str) -> None:
    """All or nothing, through a symlink, keeping the mode."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(handle, "wb") as file:
            file.write(text.encode())
        shutil.copymode(path, name)
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)


def _load(location: Location) -> list[Entry]:
    path = Path(location.file(RECORD))
    try:
        record = json.loads(_read(path) or '{"version": 1, "entries": []}')
        if record["version"] > VERSION:
            raise CoeditError(f"{path} was written by a newer coedit. Upgrade coedit.")
        entries = [Entry(**{**entry, "addition": Addition(**entry["addition"])}) for entry in record["entries"]]
    except (ValueError, KeyError, TypeError):
        raise CoeditError(f"{path} is damaged. Delete it, then run: coedit install --agent NAME") from None
    # A copy of a repository must leave alone what the original put outside its tree.
    return [
        entry for entry in entries
        if not os.path.isabs(entry.addition.path) or entry.store == location.store or not os.path.isdir(entry.store)
    ]  # fmt: skip


def _save(location: Location, entries: list[Entry]) -> None:
    _write(Path(location.file(RECORD)), json.dumps({"version": VERSION, "entries": list(map(asdict, entries))}))


def _path(location: Location, entry: Entry) -> Path | None:
    """Where the entry's file is now, which survives a move of the repository; None if its worktree is gone."""
    pointer = os.path.join(location.common_dir, "worktrees", entry.worktree, "gitdir")
    if entry.addition.path.startswith(".git/"):
        return Path(location.common_dir, entry.addition.path.removeprefix(".git/"))
    if entry.worktree == location.name or os.path.isabs(entry.addition.path):
        return Path(location.root, entry.addition.path)
    if not entry.worktree:
        return Path(location.common_dir).parent / entry.addition.path
    return Path(follow(pointer)).parent / entry.addition.path if os.path.exists(pointer) else None


def _refusal(path: Path | str, error: Exception) -> str:
    cause = "it is not saved as UTF-8" if isinstance(error, UnicodeError) else getattr(error, "strerror", error)
    return f"{path} was left as it is: {cause}."


def _mine(location: Location, entries: list[Entry], host: str) -> list[Entry]:
    return [
        entry for entry in entries
        if entry.host == host and (entry.worktree == location.name or os.path.isabs(entry.addition.path))
    ]  # fmt: skip


def original(location: Location, path: str) -> str:
    """A settings file of this working tree as it would be without coedit."""
    text = _read(Path(location.root, path)) or ""
    for entry in _load(location):
        if (entry.worktree, entry.addition.path) == (location.name, path):
            text = take_out(entry.addition, text, entry.original or "")
    return text


def _plan(location: Location, host: str, addition: Addition, old: list[Entry]) -> tuple[Entry, str] | None:
    """The record of an addition and the file's new text; None where the user has a file of their own by that name."""
    entry = Entry(host, location.name, location.store, addition, None, 0)
    path = _path(location, entry)
    assert path
    earlier = next((one for one in old if one.addition.path == addition.path), None)
    try:
        text = _read(path)
        if addition.kind == "file":
            unedited = text in (addition.text, earlier.addition.text if earlier else addition.text)
            if os.path.lexists(path) and not unedited and MARK not in (text or ""):
                return None
            return replace(entry, folders=earlier.folders if earlier else _missing(path)), addition.text
        if earlier is None:
            return replace(entry, original=text, folders=_missing(path)), put_in(addition, text or "")
        bare = take_out(earlier.addition, text or "", earlier.original or "")
        ours = not bare and (earlier.original is None or text is None)
        entry = replace(entry, original=None if ours else bare, folders=earlier.folders)
        same_keys = [key for key, _ in addition.settings] == [key for key, _ in earlier.addition.settings]
        return entry, put_in(addition, text or "" if same_keys and addition.text == earlier.addition.text else bare)
    except (OSError, ValueError) as error:
        raise CoeditError(f"{_refusal(path, error)} Mend it, then run: coedit install --agent {host}") from None


def _missing(path: Path) -> int:
    return sum(not folder.exists() for folder in path.parents)


def _undo(location: Location, entry: Entry) -> None:
    path = _path(location, entry)
    if path is None:
        return
    text = _read(path)
    bare = text and take_out(entry.addition, text, entry.original or "")
    if not bare and entry.original is None:
        path.resolve().unlink(missing_ok=True)
    elif bare is not None and bare != text:
        _write(path, bare)


def _prune(location: Location, entries: list[Entry]) -> None:
    paths = [(_path(location, entry), entry.folders) for entry in entries]
    for folder in sorted({folder for path, count in paths if path for folder in path.parents[:count]}, reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()


def install(host: str, location: Location) -> list[str]:
    entries = _load(location)
    old = _mine(location, entries, host)
    plans, lines = [], []
    for addition in module(host).additions(location):
        if plan := _plan(location, host, addition, old):
            plans.append(plan)
        else:
            lines.append(f"  {addition.path} is your own, so it stays and coedit's is left out.")
    local = [entry for entry, _ in plans if not os.path.isabs(entry.addition.path)]
    lines += [
        f"  {entry.addition.path} now holds paths of this machine. Keep those lines out of your commits."
        for entry in local
        if entry.original is not None and not entry.addition.path.endswith(".local.json")
    ]
    if made := "".join(f"/{entry.addition.path}\n" for entry in local if entry.original is None):
        title = f"# coedit: {host} {location.name}".strip()
        exclude = _plan(location, host, Addition(".git/info/exclude", "lines", f"{title}\n{made}"), old)
        plans = [exclude, *plans] if exclude else plans  # First, so that the files never count as changes.

    dropped = [one for one in old if all(one.addition.path != entry.addition.path for entry, _ in plans)]
    for entry in dropped:
        _undo(location, entry)
    _save(location, [entry for entry in entries if entry not in old] + [entry for entry, _ in plans])
    for entry, text in plans:
        if (path := _path(location, entry)) and text != _read(path):
            _write(path, text)
    files = ", ".join(entry.addition.path for entry, _ in plans if not entry.addition.path.startswith(".git/"))
    return [f"Wired {module(host).TITLE}: {files}", *lines, *(f"  {line}" for line in module(host).ADVICE)]


def uninstall(location: Location) -> list[str]:
    entries, lines = _load(location), []
    kept: list[Entry] = []
    for entry in reversed(entries):
        try:
            _undo(location, entry)
        except (OSError, ValueError) as error:
            kept.insert(0, entry)
            lines.append(f"{_refusal(_path(location, entry) or '', error)} Mend it, then run: coedit uninstall")
    _prune(location, entries)
    if kept:
        _save(location, kept)
    else:
        Path(location.file(RECORD)).unlink(missing_ok=True)
    done = {entry.host for entry in entries} - {entry.host for entry in kept}
    return [f"Unwired {module(host).TITLE}." for host in NAMES if host in done] + lines


def detected(location: Location) -> list[str]:
    entries = _load(location)
    return [
        host for host in NAMES
        if not _mine(location, entries, host)
        and (shutil.which(host) or any(Path(folder, f".{host}").is_dir() for folder in (location.root, Path.home())))
    ]  # fmt: skip


def _check(location: Location, host: str, mine: list[Entry]) -> list[Finding]:
    title, remedy = module(host).TITLE, f"coedit install --agent {host}"
    if not mine:
        return [Finding("warn", title, "Wired in another worktree only: here its lines count as yours.", remedy)]
    for addition in module(host).additions(location):
        plan = _plan(location, host, addition, mine)
        if plan and plan[1] != _read(Path(location.root, addition.path)):
            return [Finding("fail", title, f"coedit's part of {addition.path} is missing or out of date.", remedy)]
    findings: list[Finding] = getattr(module(host), "check", lambda _: [])(location)
    return findings or [Finding("ok", title, "Wired.")]


def check(location: Location) -> list[Finding]:
    try:
        entries = _load(location)
    except CoeditError as error:
        return [Finding("fail", "agents", str(error))]
    findings = []
    for host in dict.fromkeys(entry.host for entry in entries):
        try:
            findings += _check(location, host, _mine(location, entries, host))
        except CoeditError as error:
            findings.append(Finding("fail", module(host).TITLE, str(error)))
    return findings
