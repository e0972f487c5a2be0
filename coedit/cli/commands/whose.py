from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from coedit import locations
from coedit.cli.history import line_range
from coedit.cli.text import printable, show, show_json, warn
from coedit.errors import CoeditError

if TYPE_CHECKING:
    from coedit.results import FileLines


def _rows(file: "FileLines") -> Iterator[str]:
    from collections import Counter

    from coedit.cli.origins import COLOUR, SYMBOL, describe
    from coedit.results import Origin

    keys = {line.agent: (describe(line.agent), line.agent.prompt) for line in file.lines if line.agent}
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys.values()), 1)}
    digits, width = len(str(file.lines[-1].line)) if file.lines else 0, 7 + len(str(len(numbers)))
    for line in file.lines:
        label = (
            ""
            if line.origin is Origin.UNCHANGED
            else f"{line.origin} {numbers[keys[line.agent]] if line.agent else ''}"
        )
        margin = click.style(f"{label.strip():{width}} {line.line:{digits}}│", fg=COLOUR[line.origin])
        yield f"{SYMBOL[line.origin]} {margin} {printable(line.text)}"
    counts = Counter(line.origin for line in file.lines)
    shares = [f"{SYMBOL[origin]} {counts[origin]} {origin}".strip() for origin in Origin if counts[origin]]
    yield from ["", " · ".join(shares)] if file.lines else ["The file is empty."]
    for (agent, prompt), number in numbers.items():
        yield f"{number}: {agent}" + (f' · "{printable(" ".join(prompt.split()))}"' if prompt else "")


def _within(result: dict[str, Any], ranges: tuple[tuple[int, int], ...]) -> list[dict[str, Any]]:
    for first, _ in ranges:
        if first > len(result["lines"]):
            raise CoeditError(f"{result['path']} has no line {first}: it ends at line {len(result['lines'])}.")
    return [line for line in result["lines"] if any(first <= line["line"] <= last for first, last in ranges)]


@click.command()
@click.argument("file", required=False, type=click.Path(readable=False))
@click.option("-L", "ranges", type=line_range, metavar="A,B", multiple=True, help="Only these lines. May be repeated.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(file: str | None, ranges: tuple[tuple[int, int], ...], as_json: bool) -> None:
    """Show whose each uncommitted line is, or a summary of every changed file."""
    from coedit.query.ask import ask

    if file is None and ranges:
        raise CoeditError("-L needs a file.")
    location, path = locations.require_file(file or ".", installed=True)
    result = ask(location, "whose", path=path) if file else ask(location, "status")
    for warning in result.pop("warnings"):
        warn(warning)
    if ranges:
        result["lines"] = _within(result, ranges)
    if as_json:
        show_json(result if file else {"files": result["changed"], "footer": result["footer"]})
        return
    from coedit.cli.origins import summary_rows
    from coedit.results import FileLines, Status

    show(_rows(FileLines.from_json(result)) if file else summary_rows(Status.from_json({**result, "warnings": []})))
