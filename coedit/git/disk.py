"""Reading and writing files of a working tree, never through a symlink."""

import os
import stat
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from coedit.git.diff import blob_id


class Kind(StrEnum):
    TEXT = "text"
    BINARY = "binary"
    LINK = "link"
    OPAQUE = "opaque"
    """Too large, unreadable or held by LFS: its bytes are not kept."""
    ABSENT = "absent"


@dataclass(frozen=True)
class File:
    kind: Kind = Kind.ABSENT
    content: str = ""
    data: bytes | None = None
    mode: int = 0
    size: int = 0
    changed: int = 0
    """Its ctime, in nanoseconds."""
    inode: int = 0


def kind_of(data: bytes) -> Kind:
    return Kind.BINARY if b"\0" in data[:8000] else Kind.TEXT


def reachable(root: str, path: str) -> bool:
    """Whether the folders above a path are this working tree's own: no symlink, and no nested repository."""
    folder = root
    for name in path.split("/")[:-1]:
        folder = f"{folder}/{name}"
        if os.path.islink(folder) or os.path.exists(f"{folder}/.git"):
            return False
    return True


def read(root: str, path: str, limit: int) -> File:
    """Anything but a file or a symlink counts as absent."""
    name = f"{root}/{path}"
    try:
        found = os.lstat(name) if reachable(root, path) else None
    except OSError:
        found = None
    if not found or not (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)):
        return File()
    data, link = None, stat.S_ISLNK(found.st_mode)
    try:
        if link:
            data = os.fsencode(os.readlink(name))
        elif found.st_size <= limit:
            with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", buffering=0) as file:
                data, found = file.readall(), os.fstat(file.fileno())
    except FileNotFoundError:
        return File()
    except OSError:
        pass
    facts = stat.S_IMODE(found.st_mode), found.st_size, found.st_ctime_ns, found.st_ino
    if data is None:
        return File(Kind.OPAQUE, blob_id(repr((found.st_size, found.st_mtime_ns, found.st_ino)).encode()), None, *facts)
    return File(Kind.LINK if link else kind_of(data), blob_id(data), data, *facts)


def write(root: str, path: str, kind: Kind, data: bytes | None, mode: int, umask: int) -> None:
    """Replace a file in one step, or delete it along with the folders that this empties."""
    folder, name = os.path.dirname(f"{root}/{path}"), f"{root}/{path}"
    if data is None:
        os.unlink(name)
        with suppress(OSError):
            os.removedirs(folder)
        return
    private = os.umask(umask)
    try:
        os.makedirs(folder, exist_ok=True)
    finally:
        os.umask(private)
    descriptor, temporary = tempfile.mkstemp(dir=folder, prefix=".coedit-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            os.fchmod(descriptor, mode)
            file.flush()
            os.fsync(descriptor)
        if kind is Kind.LINK:
            os.unlink(temporary)
            os.symlink(data, temporary)
        os.replace(temporary, name)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
