import sys

import click

from coedit import client


@click.command()
@click.argument("host", type=click.Choice(client.HOSTS))
def command(host: str) -> None:
    """Report one event on stdin, and print the reply."""
    sys.exit(client.hook([host]))
