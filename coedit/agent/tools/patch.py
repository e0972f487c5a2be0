"""Applying a unified diff, to all its files or to none."""

import codecs
import os
from pathlib import Path

from pydantic_ai import RunContext, ToolFailed
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from coedit.agent.gate import Gate
from coedit.agent.permissions import Access
from coedit.agent.tools import disk, text
from coedit.agent.tools.disk import Contents, Encoding

_NOTHING = "/dev/null"


def _name(header: str, prefix: str) -> str:
    name = header.rstrip("\r")
    if name.startswith('"'):
        name = os.fsdecode(codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1"))
    return name.removeprefix(prefix)


def _position(lines: list[str], hunk: Hunk, after: int, name: str) -> int:
    """Where the hunk says, if its lines are there; else the one place where they are."""
    wanted = [line.value.rstrip("\r\n").removeprefix(text.BOM) for line in hunk.source_lines()]
    stated = hunk.source_start - bool(wanted)
    bare = [line.rstrip("\r\n") for line in lines]
    places = [at for at in range(after, len(lines) + 1) if bare[at : at + len(wanted)] == wanted]
    if stated in places or len(places) == 1:
        return stated if stated in places else places[0]
    fault = "matches in several other places" if places else "does not match"
    raise ToolFailed(f"The hunk at line {hunk.source_start} of {name} {fault}, so nothing was changed. Read it again.")


def _patched(old: str, hunks: PatchedFile) -> str:
    lines, at = text.lines(old.removeprefix(text.BOM)), 0
    new: list[str] = []
    for hunk in hunks:
        start = _position(lines, hunk, at, hunks.path)
        new, at, added = new + lines[at:start], start, False
        for line in hunk:
            if line.is_added:
                new.append(text.with_line_ends(line.value, old))
            elif line.is_context:
                new.append(lines[at])
            elif line.line_type == "\\" and added:
                new[-1] = new[-1].rstrip("\r\n")
            at, added = at + (line.is_context or line.is_removed), line.is_added
    new += lines[at:]
    ended = [line if line.endswith("\n") else line + text.with_line_ends("\n", old) for line in new[:-1]]
    result = "".join(ended + new[-1:])
    return text.BOM + result.removeprefix(text.BOM) if old.startswith(text.BOM) else result


def _parse(patch: str) -> PatchSet:
    try:
        parsed = PatchSet(patch if patch.endswith("\n") else patch + "\n")
    except UnidiffParseError as error:
        raise ToolFailed(f"The patch is malformed: {str(error).strip()}. Check the counts in its @@ lines.") from None
    if not parsed or not all(parsed):
        raise ToolFailed("Each file in a patch needs ---, +++ and @@ lines. Use bash to rename one or change its mode.")
    # unidiff passes over lines beyond a hunk's stated length, which would apply half a change.
    marked = sum(line.startswith(("+", "-")) for line in text.lines(patch))
    if marked != parsed.added + parsed.removed + 2 * len(parsed):
        raise ToolFailed("The patch has + or - lines outside its hunks. Check the counts in its @@ lines.")
    return parsed


async def apply_patch(ctx: RunContext[Gate], patch: str, encoding: Encoding = "utf-8") -> str:
    """Apply a unified diff, which may create, change and delete several files. If one hunk fails, none is applied."""
    parsed = _parse(patch)
    files: dict[Path, Access] = {}
    for hunks in parsed:
        source, target = _name(hunks.source_file, "a/"), _name(hunks.target_file, "b/")
        path = ctx.deps.project.path(source if target == _NOTHING else target)
        if path in files or (source != target and _NOTHING not in (source, target)):
            raise ToolFailed(f"The patch renames or repeats {hunks.path}. Name each file once; use bash to rename.")
        files[path] = "delete" if target == _NOTHING else "edit"

    def plan() -> Contents:
        contents: Contents = {}
        for (path, how), hunks in zip(files.items(), parsed, strict=True):
            creates = hunks.source_file.rstrip() == _NOTHING
            if creates and path.exists():
                raise ToolFailed(f"The patch creates {hunks.path}, which exists already.")
            if how == "delete" and path.is_symlink():
                raise ToolFailed(f"{hunks.path} is a link. Use the delete tool.")
            old = "" if creates else disk.load_text(path, encoding)
            new = _patched(old, hunks)
            if how == "delete" and new.removeprefix(text.BOM):
                raise ToolFailed(f"The patch deletes {hunks.path}, which has lines that the patch does not show.")
            contents[path] = None if how == "delete" else disk.encoded(path, old, new, encoding)
        return contents

    return await disk.change(ctx.deps, "edit", files, plan, encoding)
