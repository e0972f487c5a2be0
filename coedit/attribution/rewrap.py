"""Finding text that was only broken into lines differently."""

from collections.abc import Iterator, Sequence
from itertools import islice

from coedit.attribution.lines import key
from coedit.git.diff import Hunk

_TRIES = 8
_LONGEST = 5000


def _flat(line: bytes) -> bytes:
    """Formatters add and drop commas as they wrap, and a comment's sign at the start of each line."""
    return key(line).replace(b",", b"").lstrip(b"#/*>")


def _run(old: Sequence[bytes], i: int, new: Sequence[bytes], j: int) -> list[tuple[int, int]]:
    """Read on from both lines until both sides end a line together. Gives each overlap, or none if they differ."""
    a, b, overlaps = _flat(old[i]), _flat(new[j]), [(i, j)]
    at_a = at_b = 0
    while len(overlaps) < _LONGEST:
        size = min(len(a) - at_a, len(b) - at_b)
        if a[at_a : at_a + size] != b[at_b : at_b + size]:
            break
        at_a, at_b = at_a + size, at_b + size
        if at_a == len(a) and at_b == len(b):
            return overlaps if len(overlaps) > 1 else []
        if at_a == len(a) and i + 1 < len(old):
            i, a, at_a = i + 1, _flat(old[i + 1]), 0
        elif at_b == len(b) and j + 1 < len(new):
            j, b, at_b = j + 1, _flat(new[j + 1]), 0
        else:
            break
        overlaps.append((i, j))
    return []


def rewrapped(old: Sequence[bytes], new: Sequence[bytes], changes: Sequence[Hunk]) -> Iterator[tuple[int, int]]:
    """Pairs of an old and a new line that share rewrapped text. A run may cross a bracket that the diff matched."""
    next_old = next_new = 0
    for hunk in changes:
        if not (hunk.old and hunk.new):
            continue
        starts: dict[bytes, list[int]] = {}
        flats = {i: _flat(old[i]) for i in reversed(hunk.old)}
        for i, flat in flats.items():
            starts.setdefault(flat[:1], []).append(i)
        for j in hunk.new:
            flat = _flat(new[j])
            waiting = starts.get(flat[:1], []) if flat and j >= next_new else []
            while waiting and waiting[-1] < next_old:
                waiting.pop()
            for i in islice(reversed(waiting), _TRIES):
                if (flat.startswith(flats[i]) or flats[i].startswith(flat)) and (overlaps := _run(old, i, new, j)):
                    yield from overlaps
                    next_old, next_new = overlaps[-1][0] + 1, overlaps[-1][1] + 1
                    break
