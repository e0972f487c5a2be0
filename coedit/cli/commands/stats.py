from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import click

from coedit.cli.history import history, paint, with_progress
from coedit.cli.text import count, printable, show, show_json

if TYPE_CHECKING:
    from coedit.history.stats import Stats

_FILL = {"agent": "█", "human": "░", "both": "▒", "unknown": "?", "unrecorded": "·"}
_BAR, _ROWS, _WIDEST_NAME = 30, 10, 32


def _bar(counts: Mapping[str, int], full: int) -> str:
    edges = [0, *(round(_BAR * lines / full) for lines in accumulate(counts.values()))]
    parts = (paint(origin, _FILL[origin] * (b - a)) for origin, (a, b) in zip(counts, pairwise(edges), strict=True))
    return "".join(parts) + " " * (_BAR - edges[-1])


def _rows(stats: "Stats") -> Iterator[str]:
    from rich.cells import cell_len, set_cell_size

    total = sum(stats.added.values())
    yield f"{count(total, 'line')} added in {count(stats.commits, 'commit')}"
    origins = {origin: {origin: lines} for origin, lines in stats.added.items() if lines}
    tables = {"origin": origins, "agent": stats.agents, "model": stats.models}
    tables |= {"author": stats.authors, "folder": stats.folders}
    names = [printable(name) for table in tables.values() for name in list(table)[:_ROWS]]
    width = min(max(map(cell_len, names), default=0), _WIDEST_NAME)
    for title, table in filter(lambda item: item[1], tables.items()):
        yield ""
        yield click.style(f"By {title}", bold=True)
        for name, counts in list(table.items())[:_ROWS]:
            lines = sum(counts.values())
            if title in ("author", "folder"):
                bar, share = _bar(counts, lines), f"{counts['agent'] / lines:4.0%} agent"
            else:
                bar, share = _bar(counts, total), f"{lines / total:4.0%}"
            yield f"  {set_cell_size(printable(name), width)}  {bar} {lines:{len(f'{total:,}')},} {share}"
        if len(table) > _ROWS:
            yield f"  and {len(table) - _ROWS:,} more, which --json lists"
    if total and stats.added["unrecorded"] == total:
        yield ""
        yield "No commit there has a note. If a remote has them, run: coedit notes fetch"


@click.command()
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option("--since", metavar="DATE", help="Only commits after this, as in 2026-01-31 or '2 weeks ago'.")
@click.option("--depth", type=click.IntRange(1), default=1, help="How many levels of folders to tell apart.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(revisions: str | None, since: str | None, depth: int, as_json: bool) -> None:
    """Show shares of added lines by origin, agent, model, author and folder.

    RANGE is read as by `git log`, and is the current branch unless given. Lock files and those marked
    linguist-generated are left out.
    """
    with history() as view:
        from coedit.history import stats

        commits = with_progress(stats.commits(view.repo, revisions, since))
        result = stats.tally(
            view.repo, stats.written(view.repo, view.authors, commits, view.settings.maxFileBytes), depth
        )
    if as_json:
        show_json(result)
    else:
        show(_rows(result))
