import click

from coedit import locations
from coedit.cli.text import printable


@click.command()
@click.option("--purge", is_flag=True, help="Delete the store too. Notes on commits stay.")
def command(purge: bool) -> None:
    """Put back everything that install changed, and stop the daemon."""
    from coedit.setup.install import uninstall

    for line in uninstall(locations.require(), purge):
        click.echo(printable(line))
