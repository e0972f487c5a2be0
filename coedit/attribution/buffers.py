"""What an editor's reports say of who typed what."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from coedit.attribution import lines as text
from coedit.attribution.declared import portable

PASTE_LINES = 3
PASTE_BYTES = 200


def same_text(one: Sequence[bytes], other: Sequence[bytes]) -> bool:
    """An editor reports Unicode, and may trim or re-encode what it saves."""
    return b"".join(map(portable, one)) == b"".join(map(portable, other))


@dataclass
class Buffer:
    lines: Sequence[bytes]
    entered: dict[bytes, bool] = field(default_factory=dict)
    """The keys of lines that were entered and are not yet saved, each with whether it was typed, not pasted."""
    unsaved: bool = False
    pid: int | None = None
    time: float = 0

    def report(self, lines: Sequence[bytes], on_disk: Sequence[bytes], reload: bool) -> None:
        """`reload` says that the text is some version's. Lines that came from the file are not typing."""
        before, self.lines = self.lines, lines
        present = set(map(text.key, lines))
        self.entered = {line: typed for line, typed in self.entered.items() if line in present}
        if reload:
            self.unsaved = False
            return
        arrived = {text.key(on_disk[index]) for index in text.added(text.align(before, on_disk))}
        changes = text.align(before, lines)
        new = [key for index in text.added(changes) if (key := text.key(lines[index])) not in arrived]
        growth = sum(map(len, new)) - sum(len(text.key(before[index])) for index in text.removed(changes))
        typed = sum(map(bool, new)) < PASTE_LINES and growth <= PASTE_BYTES
        self.entered |= {line: typed and self.entered.get(line, True) for line in new}
        self.unsaved = self.unsaved or list(before) != list(lines)

    def typed(self, line: bytes, utf8: bool) -> bool | None:
        """None for a line that was not entered here."""
        if utf8 or line.isascii():
            return self.entered.get(text.key(line))
        return next((self.entered.get(text.key(each)) for each in self.lines if portable(each) == portable(line)), None)

    def saved(self, lines: Sequence[bytes], new: Sequence[bytes]) -> None:
        """The file now holds `lines`, of which `new` have just arrived."""
        if same_text(self.lines, lines):
            self.unsaved, self.entered = False, {}
        for line in new:
            self.entered.pop(text.key(line), None)
