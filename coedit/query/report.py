"""What a report says of a range of commits."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import groupby
from typing import NamedTuple

from coedit.attribution import lines as text
from coedit.attribution.marks import Author
from coedit.git.blame import Birth, Blame, BlameOptions
from coedit.history import stats
from coedit.history.added import content
from coedit.history.stats import Counts, Stats, Written
from coedit.query.view import View
from coedit.results import Origin

MAX_TEXT_BYTES = 20_000_000
_MAX_PERIODS = 60
_EPOCH = date(1970, 1, 1)


class Run(NamedTuple):
    first: int
    lines: list[str]
    author: Author
    commit: str | None
    """None for lines that are unrecorded, or from before the range."""


class File(NamedTuple):
    path: str
    counts: Counts
    runs: list[Run]


@dataclass
class Report:
    stats: Stats = field(default_factory=Stats)
    days: dict[date, Counter[str]] = field(default_factory=dict)
    recorded: Counter[str] = field(default_factory=Counter)
    """For each path, how many added lines have an origin."""
    files: list[File] = field(default_factory=list)
    left_out: int = 0


def _counted(report: Report, history: Iterable[Written]) -> Iterator[Written]:
    for commit, files in history:
        day = _EPOCH + timedelta(min(max(commit.author_time // 86400, 0), 100_000))
        for path, lines in files.items():
            origins = Counter(author.origin.value for author in lines.values())
            report.days.setdefault(day, Counter()).update(origins)
            report.recorded[path] += len(lines) - origins[Origin.UNRECORDED]
        yield Written(commit, files)


def summarise(view: View, commits: Iterable[str], depth: int) -> Report:
    report = Report()
    history = stats.written(view.repo, view.authors, commits, view.settings.maxFileBytes)
    report.stats = stats.tally(view.repo, _counted(report, history), depth)
    return report


def periods(days: dict[date, Counter[str]]) -> tuple[str, dict[str, Counts]]:
    """The finest of days, weeks, months, quarters and years that makes few enough columns, empty ones included."""
    every = [min(days) + timedelta(n) for n in range((max(days) - min(days)).days + 1)] if days else []
    names = {
        "day": [day.isoformat() for day in every],
        "week": [(day - timedelta(day.weekday())).isoformat() for day in every],
        "month": [f"{day:%Y-%m}" for day in every],
        "quarter": [f"{day.year} Q{(day.month + 2) // 3}" for day in every],
        "year": [str(day.year) for day in every],
    }
    unit = next((unit for unit in names if len(set(names[unit])) <= _MAX_PERIODS), "year")
    table = {name: stats.counts(()) for name in names[unit]}
    for day, name in zip(every, names[unit], strict=True):
        for origin, lines in days.get(day, {}).items():
            table[name][origin] += lines
    return unit, table


def _file(view: View, path: str, data: bytes, births: dict[int, Birth], commits: set[str]) -> File:
    def written(number: int) -> tuple[Author, str | None]:
        commit, name, line = births.get(number, (None, path, number))
        author = view.authors.added(commit, name, line) if commit in commits else Author(Origin.UNCHANGED)
        return author, None if author.origin in (Origin.UNCHANGED, Origin.UNRECORDED) else commit

    lines, runs = text.split(data), []
    for (author, commit), group in groupby(range(1, len(lines) + 1), written):
        numbers = list(group)
        runs.append(Run(numbers[0], [text.display(lines[number - 1]) for number in numbers], author, commit))
    return File(path, stats.counts(run.author for run in runs for _ in run.lines), runs)


def add_files(view: View, report: Report, commits: Sequence[str], excluded: Sequence[str], most: int) -> None:
    """The files that the range changes, as its newest commit has them. Those with most recorded lines get the room."""
    repo, tip, oldest, inside = view.repo, commits[0], view.repo.commit(commits[-1]), set(commits)
    deltas = repo.deltas(oldest.parents[0] if oldest and oldest.parents else None, tip)
    changed = [delta for delta in deltas if delta.new and not stats.is_generated(repo, delta.path)]
    chosen: dict[str, bytes] = {}
    room = MAX_TEXT_BYTES
    for delta in sorted(changed, key=lambda delta: -report.recorded[delta.path]):
        if data := content(repo, delta.new, view.settings.maxFileBytes):
            if len(chosen) < most and len(data) <= room:
                chosen[delta.path], room = data, room - len(data)
            else:
                report.left_out += 1
    options, paths = BlameOptions(tip, flags=["--no-ignore-revs-file", *excluded]), sorted(chosen)
    with ThreadPoolExecutor(4) as pool:
        births = pool.map(lambda path: Blame(repo.root, path, options).births(), paths)
        files = (_file(view, path, chosen[path], found, inside) for path, found in zip(paths, births, strict=True))
        report.files = [file for file in files if any(file.counts.values())]
