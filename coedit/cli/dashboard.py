"""The pane that `coedit watch` shows. Users' text goes in as `Text`, which rich never reads as markup."""

import time
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from rich.text import Text

from coedit.cli.origins import COLOUR, describe
from coedit.cli.text import count, printable
from coedit.results import Change, FileSummary, Origin, Status

_BAR = 10
_FILL = {Origin.HUMAN: "░", Origin.AGENT: "█", Origin.BOTH: "▒", Origin.UNKNOWN: "?"}


def _row(*parts: str | tuple[str, str]) -> Text:
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    return Text("  ").join(Text(printable(text), style) for text, style in [("", ""), *styled] if text or not style)


def _clock(seconds: float) -> tuple[str, str]:
    today = time.localtime(seconds)[:3] == time.localtime()[:3]
    return time.strftime("%H:%M:%S" if today else "%b %d %Hh", time.localtime(seconds)), "dim"


def _short(text: str, width: int) -> str:
    """A path is told by its end."""
    return text if len(text) <= width else f"…{text[1 - width :]}"


def _files(files: Sequence[FileSummary], width: int) -> Iterator[Text]:
    names = [_short(printable(file.path), max(width - 45, 20)) for file in files]
    widest = max(map(len, names), default=0)
    for name, file in zip(names, files, strict=True):
        lines = {origin: number for origin in _FILL if (number := file.lines.get(origin))}
        edges = [0, *(round(_BAR * part / sum(lines.values())) for part in accumulate(lines.values()))]
        bar = Text.assemble(
            *((_FILL[o] * (b - a), COLOUR[o]) for o, (a, b) in zip(lines, pairwise(edges), strict=True))
        )
        words = [(f"{origin} {number:,}", COLOUR[origin]) for origin, number in lines.items()]
        words += [(origin, COLOUR[Origin(origin)]) for origin in file.origins if not lines]
        gone = "deleted" if file.state == "deleted" else f"-{file.removed:,}" if file.removed else ""
        yield Text.assemble("  ", bar or " " * _BAR, _row(name.ljust(widest), *words, (gone, "dim")))


def _change(change: Change) -> Text:
    origin, size = (f"{change.origin:7}", COLOUR[change.origin]), f"+{change.added} -{change.removed}"
    return _row(_clock(change.time), origin, change.path, size, change.action, (describe(change.agent), "dim"))


def _sections(status: Status, changes: Sequence[Change], width: int) -> dict[str, list[Text]]:
    now = time.time()
    return {
        "Warnings": [_row((warning, "yellow")) for warning in status.warnings],
        "Losses (coedit restore FILE)": [
            _row(_clock(loss.time), (loss.path, "bold red"), count(loss.lines, "line")) for loss in status.losses
        ],
        "Open windows": [
            _row(
                f"{max(now - window.started, 0):4.0f} s", "background" if window.background else window.tool,
                f"{window.target:.{max(width // 2, 20)}}", (describe(window.agent), "dim"),
            )
            for window in status.windows
        ],
        "Changed files": list(_files(status.changed, width)),
        "Blocks": [
            _row(_clock(block.time), (block.decision, "yellow"), block.target, (describe(block.agent), "dim"))
            for block in sorted(status.blocks, key=lambda block: -block.time)
        ],
        "Recent changes": [_change(change) for change in changes if change.action != "start"],
    }  # fmt: skip


def pane(status: Status, changes: Sequence[Change], width: int, height: int | None) -> list[Text]:
    """Its rows. To fit a height, the longest section gives way first."""
    sections = {title: rows for title, rows in _sections(status, changes, width).items() if rows}
    most = max(map(len, sections.values()), default=0)
    if height:
        most = min(most, height)
        while most > 1 and 1 + sum(2 + min(len(rows), most) for rows in sections.values()) > height:
            most -= 1
    lines = [Text(status.footer or "No uncommitted changes.", "bold")]
    for title, rows in sections.items():
        part = f"  {most} of {len(rows):,}" if len(rows) > most else ""
        lines += [Text(), Text.assemble((title, "bold"), (part, "dim")), *rows[:most]]
    return lines
