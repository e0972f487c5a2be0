"""Which hooks folder is ours to change, and the record of those that we changed.

Hooks only make a note prompt. Where there are none, the daemon finds each commit in the reflog a moment later.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from coedit.git.run import text
from coedit.locations import Location
from coedit.results import Finding
from coedit.setup import shims

_LATER = "Commits get their notes a moment later."
_ASK = "coedit install --shared-hooks"


@dataclass
class Record:
    folders: list[str] = field(default_factory=list)
    """Those inside the repository are relative to its git folder, so that it can move."""
    sync: bool = False


def recorded(location: Location) -> Record:
    try:
        data = json.loads(Path(location.file("git-hooks.json")).read_bytes())
        return Record([str(folder) for folder in data["folders"]], data["sync"] is True)
    except (OSError, ValueError, LookupError, TypeError):
        return Record()


def _folder(location: Location) -> Path:
    return Path(os.path.realpath(os.path.join(location.root, text(location.root, "rev-parse", "--git-path", "hooks"))))


def _name(location: Location, folder: Path) -> str:
    inside = folder.is_relative_to(location.root) or folder.is_relative_to(location.common_dir)
    return os.path.relpath(folder, location.common_dir) if inside else str(folder)


def _shared(location: Location, folder: Path) -> str | None:
    """Why a hooks folder is not this clone's alone, if it is not."""
    if folder.is_relative_to(location.common_dir):
        return None
    if not folder.is_relative_to(location.root):
        return "is outside this repository, and others may use it"
    if text(location.root, "--literal-pathspecs", "ls-files", "--", str(folder)):
        return "is tracked"
    ignored = text(location.root, "check-ignore", "--", str(folder / shims.HOOKS[0]), check=False)
    return None if ignored else "is in the working tree and not ignored"


def _switched_off(location: Location, folder: Path) -> bool:
    """As by setting core.hooksPath to /dev/null, or to nothing, which git reports as the tree's root."""
    return folder == Path(location.root) or any(path.exists() and not path.is_dir() for path in (folder, folder.parent))


def install(location: Location, sync: bool = False, shared: bool = False) -> list[str]:
    """Returns lines to print. Both options hold until `uninstall`."""
    folder, record = _folder(location), recorded(location)
    reason, name = _shared(location, folder), _name(location, folder)
    record.sync |= sync
    without = _LATER + (" Share them with: coedit notes push" if record.sync else "")
    if _switched_off(location, folder):
        return [f"Git hooks are switched off by core.hooksPath. {without}"]
    if reason and not shared and name not in record.folders:
        return [f"No git hooks were installed, because {folder} {reason}. To change it anyway: {_ASK}", without]
    record.folders = sorted({*record.folders, name})
    os.makedirs(location.store, 0o700, exist_ok=True)
    Path(location.file("git-hooks.json")).write_text(json.dumps({"version": 1, **vars(record)}))
    # In a folder that serves several repositories, another may have asked for sync.
    sync = record.sync or shims.is_shim(shims.slot(folder, "pre-push"))
    try:
        said = shims.add(folder, sync, hidden=not reason and not folder.is_relative_to(location.common_dir))
    except OSError as error:
        return [f"The git hooks could not be installed in {folder} ({error.strerror}). {without}"]
    return [f"Installed git hooks in {folder}.", *said, *(["Notes travel with git push and git pull."] * record.sync)]


def uninstall(location: Location) -> list[str]:
    """Returns lines to print."""
    folders = {Path(os.path.realpath(os.path.join(location.common_dir, name))) for name in recorded(location).folders}
    folders |= {
        f for f in (_folder(location), Path(location.common_dir, "hooks").resolve()) if not _shared(location, f)
    }
    said = []
    for folder in sorted(folders):
        if any(shims.is_shim(shims.slot(folder, hook)) for hook in shims.HOOKS):
            said.append(f"Removed the git hooks from {folder}.")
        said += shims.remove(folder)
    Path(location.file("git-hooks.json")).unlink(missing_ok=True)
    return said


def check(location: Location) -> list[Finding]:
    folder = _folder(location)
    if _switched_off(location, folder):
        return [Finding("warn", "git hooks", f"They are switched off by core.hooksPath. {_LATER}")]
    slots = {hook: shims.slot(folder, hook) for hook in (shims.HOOKS if recorded(location).sync else shims.HOOKS[:-1])}
    missing = [hook for hook, file in slots.items() if not (shims.is_shim(file) and os.access(file, os.X_OK))]
    remedy = _ASK if _shared(location, folder) else "coedit install"
    if missing:
        return [
            Finding("warn", "git hooks", f"coedit's {', '.join(missing)} will not run from {folder}. {_LATER}", remedy)
        ]
    needed = {shims.setting(file, name) for file in slots.values() for name in ("python", "client")}
    if gone := sorted(path for path in needed if not os.path.exists(path)):
        return [Finding("warn", "git hooks", f"They run {gone[0]}, which is gone. {_LATER}", remedy)]
    return [Finding("ok", "git hooks", f"{', '.join(slots)} in {folder}")]
