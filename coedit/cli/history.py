"""What the commands that read history have in common."""

import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

import click

from coedit import locations
from coedit.cli.text import warn

if TYPE_CHECKING:
    from coedit.query.view import View

_QUIET_SECONDS = 1.0
_LAST_LINE = 999_999_999


@contextmanager
def history() -> Iterator["View"]:
    """The current repository. Whatever could not be read is reported at the end."""
    location = locations.require()
    from coedit.query.view import View

    with View.current(location) as view:
        yield view
        for warning in dict.fromkeys([*view.warnings, *view.authors.warnings]):
            warn(warning)


def with_progress(commits: Sequence[str]) -> Iterator[str]:
    """Once the work has taken a second, counts on stderr: in place on a terminal, else every ten seconds."""
    terminal = sys.stderr.isatty()
    due, shown = time.monotonic() + (_QUIET_SECONDS if terminal else 10), ""
    for done, commit in enumerate(commits):
        if time.monotonic() >= due:
            due, shown = time.monotonic() + (0.1 if terminal else 10), f"{done:,} of {len(commits):,} commits"
            click.echo(f"\r{shown}" if terminal else shown, err=True, nl=not terminal)
        yield commit
    if terminal and shown:
        click.echo(f"\r{' ' * len(shown)}\r", err=True, nl=False)


def line_range(value: str) -> tuple[int, int]:
    """As in git: `5,9`, `5,+3`, `,9`, and `5,` or `5` for the rest of the file."""
    found = re.fullmatch(r"([0-9]{1,9})?(?:,(?:(\+?)([0-9]{1,9}))?)?", value)
    first, last = (int(found[1] or 1), int(found[3] or _LAST_LINE)) if found and value else (0, 0)
    if not (found and first and last):
        raise click.BadParameter(f"'{value}' is not a range of lines such as 10,20.")
    return (first, min(first + last - 1, _LAST_LINE)) if found[2] else (min(first, last), max(first, last))


@lru_cache
def paint(origin: str, text: str) -> str:
    from coedit.cli.origins import COLOUR
    from coedit.results import Origin

    return click.style(text, fg=COLOUR[Origin(origin)])


def shares(counts: Mapping[str, int]) -> str:
    """Such as `agent 3 (75%) · human 1 (25%)`."""
    total = sum(counts.values())
    return " · ".join(paint(origin, f"{origin} {n:,} ({n / total:.0%})") for origin, n in counts.items() if n)
