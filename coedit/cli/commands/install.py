import click

from coedit import hosts, locations
from coedit.cli.text import printable


@click.command()
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice(hosts.NAMES, case_sensitive=False),
    help="Wire this coding agent. May be repeated.",
)
@click.option("--sync", is_flag=True, help="Share notes on git push and git pull.")
@click.option("--shared-hooks", is_flag=True, help="Change the hooks folder even if it is tracked or shared.")
def command(agents: tuple[str, ...], sync: bool, shared_hooks: bool) -> None:
    """Start recording in this repository. Safe to repeat."""
    from coedit.setup.install import install

    for line in install(locations.require(), agents, sync, shared_hooks):
        click.echo(printable(line))
