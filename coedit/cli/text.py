"""Writing to a terminal or a pipe."""

import json
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

import click

from coedit.errors import CoeditError

_UNSAFE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Users' text as one line that cannot drive the terminal: control characters are spelled out."""
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, lambda match: match[0].encode("unicode_escape").decode(), text)


def colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show(rows: Iterable[str]) -> None:
    """Print rows styled with `click.style`, through the pager if they overflow the terminal."""
    rows = list(rows)
    if sys.stdout.isatty() and 0 < os.get_terminal_size().lines <= len(rows):
        os.environ.setdefault("LESS", "FRX")
        click.echo_via_pager("\n".join(rows), color=colour())
    elif rows:
        click.echo("\n".join(rows), color=colour())


def show_json(value: Any) -> None:
    """Print JSON; dataclasses become objects."""
    click.echo(json.dumps(value, default=vars))


def warn(message: str) -> None:
    click.echo(f"coedit: {printable(message)}", err=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def diff_rows(diff: str) -> list[str]:
    colours = {"+": "green", "-": "red", "@": "cyan"}
    return [click.style(printable(row), fg=colours.get(row[:1])) for row in diff.split("\n")[:-1]]


def confirm(question: str, yes: bool) -> None:
    """Stops the command unless the user agrees."""
    if not yes:
        try:
            click.confirm(question, abort=True)
        except click.Abort:
            raise CoeditError("Nothing was changed. To go ahead without being asked, add --yes.") from None
