import os
from typing import TYPE_CHECKING, Any

import click

from coedit.cli.history import history, with_progress
from coedit.cli.text import count, printable
from coedit.errors import CoeditError

if TYPE_CHECKING:
    from coedit.query.report import Report


def _page(report: "Report", **facts: Any) -> str:
    import jinja2

    from coedit.cli.origins import describe
    from coedit.query.report import periods

    loader = jinja2.PackageLoader("coedit.cli", "templates")
    templates = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"text": printable, "describe": describe, "count": count, "number": "{:,}".format}
    templates.filters |= {"total": lambda counts: sum(counts.values())}
    unit, columns = periods(report.days)
    return templates.get_template("report.html").render(report=report, unit=unit, columns=columns, **facts)


@click.command()
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, writable=True, allow_dash=True),
    help="Where to write the page; - is standard output.",
)  # fmt: skip
@click.option("--prompts", is_flag=True, help="Include the excerpts of prompts that this clone has.")
@click.option("--depth", type=click.IntRange(1), default=1, help="How many levels of folders to tell apart.")
@click.option(
    "--max-files", metavar="N", type=click.IntRange(0), default=2000,
    help="Show the lines of at most this many files; 0 keeps source code out. Default: 2000.",
)  # fmt: skip
def command(revisions: str | None, output: str, prompts: bool, depth: int, max_files: int) -> None:
    """Write one HTML page of shares over time, by agent, model and folder, and each file's lines.

    RANGE is read as by `git log`, and is the current branch unless given.
    """
    if not output or not os.path.isdir(os.path.dirname(output) or "."):
        raise CoeditError(f"'{output}' is not in a folder that exists. Give -o a name such as report.html")
    with history() as view:
        from coedit.git.patch import ends
        from coedit.history import stats
        from coedit.query import report

        commits = stats.commits(view.repo, revisions)
        if not commits:
            raise CoeditError("There are no commits in that range. For uncommitted work, run: coedit diff")
        scope = revisions or "HEAD"
        found = report.summarise(view, with_progress(commits), depth)
        report.add_files(view, found, commits, ends(view.repo.root, scope)[1], max_files)
        page = _page(found, name=os.path.basename(view.repo.root), scope=scope, tip=commits[0], prompts=prompts)
        with click.open_file(output, "wb") as file:
            file.write(page.encode())
    if output != "-":
        click.echo(f"Wrote {printable(output)}: {count(len(commits), 'commit')}, {count(len(found.files), 'file')}.")
