"""Whether the text that a tool said it would write explains a changed line."""

import re
from collections.abc import Sequence

from coedit.attribution.lines import BOM, key, split

# In Shift-JIS, GBK and Big5, the later bytes of a character can be letters and digits.
_NOT_ASCII = re.compile(rb"[\x80-\xff][0-9\x40-\xff]*")
_MAX_ENDS = 200


def portable(line: bytes) -> bytes:
    """A line's key for comparing a file with text that a host sent as Unicode, whatever the file's encoding."""
    return key(_NOT_ASCII.sub(b"", line.removeprefix(BOM)))


def is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data


def encoded(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


class Declared:
    """The `new_text` of an edit or write, against one file."""

    def __init__(self, texts: Sequence[str], content: bytes) -> None:
        self.key = key if is_utf8(content) else portable
        pieces = [[self.key(line) for line in split(encoded(text) + b"\n")] for text in texts]
        self.whole = {line for piece in pieces for line in piece}
        # Only the first and last line of a piece can be part of a longer line.
        ends = {line for piece in pieces for line in (piece[0], piece[-1]) if line}
        self.ends = sorted(ends, key=len, reverse=True)[:_MAX_ENDS]
        self.cuts = any(len(piece) > 1 or not piece[0] for piece in pieces)
        squeezed = self.key(content)
        self.present = not pieces or any(b"".join(piece) in squeezed for piece in pieces)

    def explains(self, line: bytes, replaced: bytes) -> bool:
        """`replaced` is the joined keys of the lines that the change took out."""
        line = self.key(line)
        if line in self.whole:
            return True
        if not line or not replaced:
            return False
        if any(_spliced(line, end, replaced) for end in self.ends if end in line):
            return True
        rest = [line]
        for end in self.ends:
            rest = [part for piece in rest for part in piece.split(end)]
        if rest != [line]:
            return all(part in replaced for part in rest)
        return self.cuts and _cut_from(line, replaced)


def _spliced(line: bytes, piece: bytes, replaced: bytes) -> bool:
    before, _, after = line.partition(piece)
    return before in replaced and after in replaced


def _cut_from(line: bytes, replaced: bytes) -> bool:
    """Whether the line is what was there, less one stretch."""
    low, high = 0, len(line)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if line[:middle] in replaced else (low, middle - 1)
    return line[low:] in replaced
