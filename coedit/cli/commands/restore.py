import shlex

import click

from coedit import client, locations
from coedit.cli.text import printable, show
from coedit.errors import CoeditError


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option(
    "--to", "change", type=int, metavar="CHANGE", help="Give the file as it was after this change of `coedit log`."
)
@click.option("--dismiss", is_flag=True, help="Accept the loss, and change nothing.")
@click.option("--dry-run", is_flag=True, help="Show what would change.")
@click.option("--yes", "-y", is_flag=True, hidden=True)
def command(file: str, change: int | None, dismiss: bool, dry_run: bool, yes: bool) -> None:
    """Put lost human lines back, among whatever has been written since."""
    location, path = locations.require_file(file, installed=True)
    if dismiss and (dry_run or change is not None):
        raise CoeditError("--dismiss goes with no other option.")
    from coedit.cli.rewrites import preview
    from coedit.query import plans, restore
    from coedit.query.view import View

    with View.current(location) as view:
        plan = restore.lost_work(view, path) if change is None else restore.recorded_version(view, path, change)
    if dry_run:
        show(preview(plan))
        return
    if not dismiss:
        plans.apply(location, [plan], "restore")
    if change is None:
        client.call(location, "dismiss", dismiss=path)
    if dismiss or plan.new == plan.old:
        click.echo(f"The loss in {printable(path)} is dismissed." if dismiss else f"{printable(path)} needs no change.")
    else:
        click.echo(printable(f"Restored {path}. To undo: coedit restore {shlex.quote(file)} --to {plan.replaces}"))
