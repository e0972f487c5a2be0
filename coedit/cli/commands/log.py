import time
from collections.abc import Iterator, Sequence

import click

from coedit import api
from coedit.cli.origins import COLOUR, SYMBOL, describe
from coedit.cli.text import diff_rows, printable, show, show_json
from coedit.results import Change


def _rows(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(change.time))
        who = click.style(f"{'' if change.action == 'start' else change.origin:7}", fg=COLOUR[change.origin])
        details = [f"+{change.added} -{change.removed}", describe(change.agent), printable(change.command or "")[:80]]
        head = f"{change.id:>{len(str(changes[0].id))}} {when} {SYMBOL[change.origin]} {who} {change.action:7}"
        yield f"{head} {printable(change.path)}  {'  '.join(filter(None, details))}"
        yield from diff_rows(change.diff or "")


@click.command()
@click.argument("file", required=False, type=click.Path(readable=False))
@click.option("-p", "--patch", is_flag=True, help="Show each change's diff.")
@click.option(
    "-n",
    "limit",
    type=click.IntRange(1, 1_000_000),
    default=50,
    metavar="N",
    help="How many changes to list: 50 unless given.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(file: str | None, patch: bool, limit: int, as_json: bool) -> None:
    """List recorded changes, newest first. `restore --to` takes a change's number."""
    changes = api.log(file, limit=limit, diffs=patch)
    if as_json:
        show_json({"changes": changes})
    else:
        show(_rows(changes) if changes else ["No changes are recorded."])
