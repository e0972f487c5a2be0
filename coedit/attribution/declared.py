"""Whether the text that a tool said it would write explains a changed line."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from coedit.attribution.lines import BOM, key, split
from coedit.git.diff import Hunk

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


def _spans(piece: Sequence[bytes], squeezed: bytes, offsets: Sequence[int]) -> Iterator[range]:
    """The lines of each place that holds a piece, with its blank first and last lines."""
    text, (lead, trail) = (
        b"".join(piece),
        (next(n for n, line in enumerate(each) if line) for each in (piece, piece[::-1])),
    )
    at = squeezed.find(text)
    while at >= 0:
        first, last = bisect_right(offsets, at), bisect_left(offsets, at + len(text))
        yield range(first - lead, last + 1 + max(trail - 1, 0))
        at = squeezed.find(text, max(at + 1, offsets[last] - len(text) + 1))


class Declared:
    """The `new_text` of an edit or write, against one file."""

    def __init__(self, texts: Sequence[str], lines: Sequence[bytes]) -> None:
        self.key = key if is_utf8(b"".join(lines)) else portable
        pieces = [[self.key(line) for line in split(encoded(text) + b"\n")] for text in texts]
        self.whole = {line for piece in pieces for line in piece}
        # Only the first and last line of a piece can be part of a longer line.
        ends = {line for piece in pieces for line in (piece[0], piece[-1]) if line}
        self.ends = sorted(ends, key=len, reverse=True)[:_MAX_ENDS]
        self.cuts = any(len(piece) > 1 or not piece[0] for piece in pieces)
        keys = list(map(self.key, lines))
        squeezed, offsets = b"".join(keys), list(accumulate(map(len, keys)))
        self.anywhere = not all(map(any, pieces)) or not pieces
        """Some piece is blank, so where it went cannot be told."""
        self.spans = [span for piece in pieces if any(piece) for span in _spans(piece, squeezed, offsets)]
        self.absent = any(any(piece) and b"".join(piece) not in squeezed for piece in pieces)

    def touches(self, hunk: Hunk) -> bool:
        """Whether some of the text stands where the change is."""
        return self.anywhere or any(span.start <= hunk.new.stop and hunk.new.start <= span.stop for span in self.spans)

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
