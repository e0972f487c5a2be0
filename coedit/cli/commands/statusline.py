from contextlib import suppress

import click

from coedit import client, locations
from coedit.errors import CoeditError


@click.command()
def command() -> None:
    """Print the footer, for a status line or a shell prompt.

    Prints nothing if nothing has changed or the daemon does not answer within a second.
    """
    location = locations.find(".", installed=True)
    with suppress(CoeditError):
        if location and (footer := client.call(location, "status", seconds=1, start=False)["footer"]):
            click.echo(footer)
