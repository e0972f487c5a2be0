import sys
import time
from contextlib import suppress

import click

from coedit import api, locations
from coedit.cli.text import printable
from coedit.errors import CoeditError

_RECENT = 15


@click.command()
@click.option("--interval", metavar="SECONDS", type=click.FloatRange(0.1, 3600), default=1.0, help="Default: 1.")
@click.option("--once", is_flag=True, help="Print the pane once, as it is when the output is not a terminal.")
def command(interval: float, once: bool) -> None:
    """Keep a live pane of changed files, open windows, recent changes, blocks and losses. Ctrl-C ends it."""
    root = locations.require(installed=True).root
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from coedit.cli.dashboard import pane

    console = Console()

    def rows(height: int | None) -> list[Text]:
        return pane(api.status(cwd=root), api.log(limit=_RECENT, cwd=root), console.width, height)

    if once or not sys.stdout.isatty() or console.is_dumb_terminal:
        console.print(Text("\n").join(rows(None)), soft_wrap=True)
        return
    with suppress(KeyboardInterrupt), Live(console=console, screen=True, auto_refresh=False) as live:
        while True:
            try:
                shown = Text("\n", no_wrap=True, overflow="ellipsis").join(rows(console.height))
            except CoeditError as error:
                shown = Text(printable(str(error)), "red")
            live.update(shown, refresh=True)
            time.sleep(interval)
