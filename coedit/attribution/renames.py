"""Which new file is which vanished one."""

from collections import Counter
from collections.abc import Mapping, Sequence

from coedit.attribution.lines import key

_COMMON = 20


def _flat(lines: Sequence[bytes]) -> bytes:
    return key(b"".join(lines)).replace(b",", b"")


def pair(
    gone: Mapping[str, Sequence[bytes]], new: Mapping[str, Sequence[bytes]], loosely: bool = False
) -> dict[str, str]:
    """The old path of each new file that shares half its text with one. As in git, text is weighed in bytes."""
    if not gone or not new:
        return {}
    old_keys, new_keys = ({path: Counter(map(key, lines)) for path, lines in side.items()} for side in (gone, new))
    holders: dict[bytes, list[str]] = {}
    for path, keys in old_keys.items():
        for line in keys:
            holders.setdefault(line, []).append(path)

    def weight(keys: Counter[bytes]) -> int:
        return sum((len(line) + 1) * count for line, count in keys.items())

    scored = []
    for path, keys in new_keys.items():
        name = path.rpartition("/")[2]
        # The rarest lines nominate the candidates, so that a moved folder costs no more than its size.
        rarest = sorted((holders[line] for line in keys if line and line in holders), key=len)[:_COMMON]
        votes = Counter(old for olds in rarest for old in olds[:_COMMON])
        for old, _ in votes.most_common(_COMMON):
            share = weight(keys & old_keys[old]) / max(weight(keys), weight(old_keys[old]))
            if share >= 0.5:
                scored.append((-share, old.rpartition("/")[2] != name, path, old))
    if (
        loosely and len(gone) * len(new) <= _COMMON**2
    ):  # A file that was rewrapped, or added to, still holds all of the old text.
        before, after = ({path: _flat(lines) for path, lines in side.items()} for side in (gone, new))
        held = (
            (path, old) for path in new for old, flat in before.items() if len(flat) > _COMMON and flat in after[path]
        )
        scored += [(-0.4, True, path, old) for path, old in held]
    pairs: dict[str, str] = {}
    used: set[str] = set()
    for _, _, path, old in sorted(scored):
        if path not in pairs and old not in used:
            pairs[path] = old
            used.add(old)
    return pairs
