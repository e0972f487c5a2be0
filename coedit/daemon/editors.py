"""Taking in what editors report of their buffers."""

import os
import time
from typing import TYPE_CHECKING

from coedit import locations
from coedit.attribution import lines as text
from coedit.attribution.buffers import Buffer, same_text
from coedit.attribution.declared import encoded, is_utf8
from coedit.events import EditorEvent
from coedit.git import disk
from coedit.git.diff import blob_id
from coedit.store import versions

if TYPE_CHECKING:
    from coedit.daemon.keeper import Keeper


def report(keeper: "Keeper", event: EditorEvent) -> None:
    absolute = os.path.realpath(os.path.join(event.cwd, event.path))
    location = locations.find(absolute)
    path = location.relative(absolute) if location and keeper.serves(location) else None
    if not (location and path and (tree := keeper.tree(location)).tracks([path])):
        return
    data, limit = encoded(event.text or ""), keeper.settings.maxFileBytes
    if event.text is None or len(data) > limit:
        tree.catch_up([path])
        tree.buffers.pop(path, None)
        return
    saved = disk.read(location.root, path, limit).data or b""
    lines, on_disk = text.split(data), text.split(saved)
    same = list(map(text.display, lines)) == list(map(text.display, on_disk))
    same = same or (not is_utf8(saved) and same_text(lines, on_disk))
    earlier = {version.content for version in versions.history(tree.store, tree.name, path, limit=100)}
    earlier |= {draft.file.content for draft in tree.drafts.values() if draft.path == path}
    forms = {blob_id(bom + form) for bom in (b"", text.BOM) for form in (data, data.replace(b"\n", b"\r\n"))}
    reload = same or not earlier.isdisjoint(forms)
    buffer = tree.buffers.setdefault(path, Buffer(on_disk))
    if same and buffer.unsaved:
        tree.catch_up([path])  # It has been saved, and the save is told from others by the buffer being unsaved.
    buffer.report(lines, on_disk, reload)
    buffer.pid, buffer.time = event.pid, time.time()
