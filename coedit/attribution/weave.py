"""Putting lines of one version of a text into another."""

from collections.abc import Callable, Collection, Sequence

from coedit.attribution import lines as text
from coedit.git.diff import Hunk


def place(changes: Sequence[Hunk], index: int) -> int:
    """Where a line of the old side is on the new side, or would go."""
    shift = 0
    for hunk in changes:
        if index < hunk.old.start:
            break
        if index < hunk.old.stop:
            return hunk.new.start
        shift = hunk.new.stop - hunk.old.stop
    return index + shift


def applied(
    onto: Sequence[bytes], old: Sequence[bytes], new: Sequence[bytes], wanted: Callable[[int], bool]
) -> list[bytes]:
    """The change from `old` to `new`, made to `onto`. Of the lines that it adds, only those wanted."""
    between = text.diff(old, onto)
    position = {source: index for index, source in enumerate(text.sources(between, len(onto)))}
    dropped, inserted = set(), dict[int, list[bytes]]()
    for hunk in text.diff(old, new):
        dropped |= {position[index] for index in hunk.old if index in position}
        at = position.get(hunk.old.start)
        inserted.setdefault(place(between, hunk.old.start) if at is None else at, []).extend(
            new[index] for index in hunk.new if wanted(index)
        )
    result: list[bytes] = []
    for index in range(len(onto) + 1):
        result += inserted.get(index, ())
        result += onto[index : index + 1] if index not in dropped else ()
    return result


def refreshed(old: Sequence[bytes], new: Sequence[bytes], shown: Collection[int]) -> list[bytes]:
    """`old`, brought up to date only where lines of `new` were shown."""
    result, position = list[bytes](), 0
    for hunk in text.diff(old, new):
        result += old[position : hunk.old.start]
        beside = range(max(hunk.new.start - 1, 0), min(hunk.new.start + 1, len(new)))
        whole = all(index in shown for index in hunk.new or beside)
        result += [*(() if whole else (old[i] for i in hunk.old)), *(new[i] for i in hunk.new if i in shown)]
        position = hunk.old.stop
    return [*result, *old[position:]]


def joined(lines: Sequence[tuple[bytes, bool]], like: Sequence[bytes]) -> list[bytes]:
    """Lines, each with whether it is being put in, as a file with the line ends and the BOM of `like`."""
    crlf = sum(line.endswith(b"\r\n") for line in like)
    ending = b"\r\n" if crlf * 2 > sum(line.endswith(b"\n") for line in like) else b"\n"
    uniform = crlf in (0, sum(line.endswith(b"\n") for line in like)) and any(line.endswith(b"\n") for line in like)
    result = []
    for number, (line, is_new) in enumerate(lines, 1):
        line = line.removeprefix(text.BOM) if like and (is_new or line is like[0]) else line
        if line.endswith(b"\n"):
            line = line.removesuffix(b"\n").removesuffix(b"\r") + ending if is_new and uniform else line
        elif number < len(lines):
            line += ending
        result.append(line)
    if result and like and like[0].startswith(text.BOM) and not result[0].startswith(text.BOM):
        result[0] = text.BOM + result[0]
    return result
