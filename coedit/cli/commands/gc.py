import click

from coedit import client, locations
from coedit.cli.text import count


@click.command()
def command() -> None:
    """Prune old versions now. The daemon also does this by itself."""
    result = client.call(locations.require(installed=True), "gc")
    click.echo(f"Pruned {count(result['versions'], 'version')}. The store holds {result['bytes'] / 1e6:.1f} MB.")
