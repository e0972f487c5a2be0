"""What the commands that read history have in common."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from coedit import locations
from coedit.cli.text import warn

if TYPE_CHECKING:
    from coedit.query.view import View

_QUIET_SECONDS = 1.0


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
