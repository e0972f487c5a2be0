from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from coedit.cli.history import history, paint, shares
from coedit.cli.origins import describe
from coedit.cli.text import printable, show, show_json

if TYPE_CHECKING:
    from coedit.attribution.marks import Author


def _groups(lines: dict[int, "Author"]) -> list[dict[str, Any]]:
    """A file's added lines, gathered by origin and by the agent's turn."""
    from dataclasses import replace

    from coedit.history.note import runs

    groups: dict[tuple[str, Any], list[int]] = {}
    for line, author in lines.items():
        groups.setdefault((author.origin, author.agent and replace(author.agent, call=None)), []).append(line)
    return [{"origin": origin, "agent": agent, "ranges": runs(numbers)} for (origin, agent), numbers in groups.items()]


def _rows(commit: dict[str, Any]) -> Iterator[str]:
    yield f"{click.style(commit['commit'][:12], bold=True)} {printable(commit['subject'])}"
    yield printable(commit["author"])
    yield shares(commit["added"]) or "It adds no lines."
    for file in commit["files"]:
        yield ""
        yield click.style(printable(file["path"]), bold=True)
        for group in file["authors"]:
            origin, agent = group["origin"], group["agent"]
            parts = [", ".join(f"{first}-{last}" if first < last else str(first) for first, last in group["ranges"])]
            parts += [describe(agent), agent and agent.prompt and f"“{agent.prompt}”"]
            yield f"  {paint(origin, f'{origin:10}')} {printable(' · '.join(filter(None, parts)))}"


@click.command()
@click.argument("rev", default="HEAD")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(rev: str, as_json: bool) -> None:
    """Explain one commit: who wrote each line that it adds."""
    with history() as view:
        from coedit.history import stats

        ids = [view.repo.resolve(rev)]
        commit, files = next(stats.written(view.repo, view.authors, ids, view.settings.maxFileBytes, generated=True))
        result = {
            "commit": commit.id,
            "subject": commit.message.partition("\n")[0],
            "author": commit.author,
            "added": stats.counts(author for lines in files.values() for author in lines.values()),
            "files": [{"path": path, "authors": _groups(lines)} for path, lines in files.items()],
        }
        if as_json:
            show_json(result)
        else:
            show(_rows(result))
