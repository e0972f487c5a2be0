import os
import shlex

import click

from coedit import locations
from coedit.cli.history import line_range
from coedit.cli.text import colour, confirm, printable
from coedit.errors import CoeditError


@click.command()
@click.argument("files", nargs=-1, type=click.Path(readable=False))
@click.option("-L", "ranges", type=line_range, metavar="A,B", multiple=True, help="Only these lines of one file.")
@click.option("--session", metavar="S", help="Only this session's changes.")
@click.option("--turn", type=click.IntRange(1), metavar="N", help="Only this turn's changes.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Show what would change.")
def command(
    files: tuple[str, ...], ranges: tuple[tuple[int, int], ...], session: str | None, turn: int | None, yes: bool,
    dry_run: bool,
) -> None:  # fmt: skip
    """Take out agents' uncommitted changes, and bring back what they replaced."""
    named = [locations.require_file(file, installed=True) for file in files]
    location = named[0][0] if named else locations.require(installed=True)
    if any(other.root != location.root for other, _ in named):
        raise CoeditError("Those files are in different working trees. Revert them one tree at a time.")
    if ranges and (len(files) != 1 or os.path.isdir(files[0])):
        raise CoeditError("-L needs exactly one file.")
    from coedit.cli.rewrites import preview
    from coedit.query import plans, revert
    from coedit.query.view import View

    with View.current(location) as view:
        planned = revert.plan(view, revert.Selection([path for _, path in named], ranges, session, turn))
    for plan in planned:
        click.echo("\n".join(preview(plan)), color=colour())
    changing = [plan for plan in planned if plan.new != plan.old]
    if not changing:
        whose = " ".join(f"{name} {value}" for name, value in (("session", session), ("turn", turn)) if value)
        hint = f" for {whose}. See which there are: coedit log" if whose else "."
        click.echo(printable(f"Nothing to revert{hint}"))
    if dry_run or not changing:
        return
    confirm("Revert these changes?", yes)
    plans.apply(location, changing, "revert")
    for plan in changing:
        name = os.path.relpath(os.path.join(location.root, plan.path))
        click.echo(printable(f"Reverted {plan.path}. To undo: coedit restore {shlex.quote(name)} --to {plan.replaces}"))
