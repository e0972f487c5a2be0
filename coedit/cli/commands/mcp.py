import os

import click


@click.command()
@click.option("-C", "folder", default=".", type=click.Path(exists=True, file_okay=False), help="Serve this folder.")
def command(folder: str) -> None:
    """Serve coedit's read-only tools to an agent, over MCP on stdio."""
    from coedit.hosts.server import build

    build(os.path.abspath(folder)).run()
