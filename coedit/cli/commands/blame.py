import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from coedit.cli.history import line_range, paint
from coedit.cli.text import printable, show, show_json, warn
from coedit.locations import require_file

if TYPE_CHECKING:
    from coedit.results import Line

_WIDEST_NAME = 32


def _rows(lines: list["Line"]) -> Iterator[str]:
    agents = {line.agent for line in lines if line.agent}
    names = {agent: printable(f"{agent.tool or ''} {agent.model or ''}".strip())[:_WIDEST_NAME] for agent in agents}
    name_width = max(map(len, names.values()), default=0)
    origin_width = max((len(line.origin) for line in lines), default=0)
    digits = len(str(lines[-1].line)) if lines else 0
    for line in lines:
        who = f"{line.origin:{origin_width}} {names[line.agent] if line.agent else '':{name_width}}"
        yield f"{line.commit or '(live)':8.8} {paint(line.origin, who)} {line.line:{digits}}│ {printable(line.text)}"


@click.command()
@click.argument("file", type=click.Path(readable=False))
@click.option("-L", "ranges", type=line_range, metavar="A,B", multiple=True, help="Only these lines. May be repeated.")
@click.option("--rev", metavar="REV", help="The file in this commit, not in the working tree.")
@click.option("-w", "whitespace", is_flag=True, help="Look past changes of whitespace.")
@click.option("-M", "moves", is_flag=True, help="Follow lines moved within the file.")
@click.option("-C", "copies", count=True, help="Follow lines from other files too. Repeat it to look harder.")
@click.option("--ignore-rev", "ignored", metavar="REV", multiple=True, help="Look past this commit.")
@click.option("--ignore-revs-file", "lists", metavar="FILE", multiple=True, help="Look past the commits listed here.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    file: str, ranges: tuple[tuple[int, int], ...], rev: str | None, whitespace: bool, moves: bool, copies: int,
    ignored: tuple[str, ...], lists: tuple[str, ...], as_json: bool,
) -> None:  # fmt: skip
    """Show whose each line of a file is, history included."""
    from coedit.git.blame import BlameOptions
    from coedit.query.blame import blame_file

    flags = ["-w"] * whitespace + ["-M"] * moves + ["-C"] * copies + [f"--ignore-rev={commit}" for commit in ignored]
    flags += [f"--ignore-revs-file={name and os.path.abspath(name)}" for name in lists]
    result, warnings = blame_file(*require_file(file), BlameOptions(rev, ranges, flags))
    if as_json:
        show_json(result)
    else:
        show(_rows(result.lines))
    for warning in warnings:
        warn(warning)
