import click

from coedit import client, locations
from coedit.cli.text import confirm


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def command(yes: bool) -> None:
    """Forget live attribution. No file or note changes."""
    location = locations.require(installed=True)
    confirm("Forget who wrote the uncommitted lines of this working tree?", yes)
    client.call(location, "reset")
    click.echo("The uncommitted lines are now unknown.")
